"""Every tick gives one run or a record of why not, through pauses and deploys."""

import time

import pytest
from sqlalchemy import update

from tests.node.puppet import Puppet
from tests.node.shop import HOUR, MS, SECOND, in_sql, refused
from tests.waiting import wait_until
from tickwell.v1 import types_pb2 as pb
from tickwell.values.instants import now_us
from tickwell_scheduler.jobs.definition import encode
from tickwell_scheduler.store import cluster
from tickwell_scheduler.store.tables import jobs

STEP = 100 * MS
ALLOW = {"overlap": {"policy": pb.OVERLAP_POLICY_ALLOW}}
FAST = {"schedule": {"every_us": STEP}, **ALLOW}
EACH_SECOND = {"schedule": {"cron": "* * * * * ?"}, **ALLOW}
NIGHTLY = {"schedule": {"cron": "0 2 * * *", "zone": "Asia/Shanghai"}}


def ticks_accounted_for(shop, step=STEP, job="job"):
    """Every tick that has a run or lies in a skipped stretch, in order, with any repeats."""
    ticks = []
    for run in shop.runs(job=job):
        ticks += range(run.due_at_us, max(run.due_at_us, run.skipped_through_at_us) + 1, step)
    return sorted(ticks)


def assert_no_gap_or_repeat(ticks, step=STEP):
    assert ticks == list(range(ticks[0], ticks[-1] + 1, step))


def edit_job(shop, name, **values):
    def edit(tx):
        version = cluster.next_jobs_version(tx)
        one = update(jobs).where(jobs.c.app == shop.app, jobs.c.name == name)
        tx.execute(one.values(version=version, **values))

    in_sql(shop.node.db, edit)


def test_a_fixed_rate_and_a_cron_tick_on_time(shop):
    before = now_us()
    executor = shop.executor({"job": FAST, "cron": EACH_SECOND})
    wait_until(lambda: sum(start.job == "cron" for start in list(executor.starts)) >= 2)
    starts = list(executor.starts)
    for job, step in (("job", STEP), ("cron", SECOND)):
        ticks = [start.due_at_us for start in starts if start.job == job]
        assert_no_gap_or_repeat(ticks, step)
        assert ticks[0] > before and ticks[0] % step == 0
    assert all(executor.received_at[s.attempt_id] + s.start_in_us >= s.due_at_us for s in starts)
    assert shop.get(starts[0]).origin == pb.ORIGIN_TICK


def test_a_pause_stops_claims_at_once_and_leaves_one_record_for_the_gap(shop):
    executor = shop.executor({"job": FAST, "marker": {}})
    executor.take(2)
    assert shop.pause().paused
    claimed = {run.id for run in shop.runs(states=[pb.RUN_STATE_RUNNING])}
    held_back = shop.submit()
    marker = shop.submit("marker", delay_us=700 * MS)
    wait_until(lambda: marker.run_id in executor.held.values())
    assert set(executor.held.values()) == claimed | {marker.run_id}
    assert shop.job().next_tick_at_us == 0

    resumed = shop.resume()
    wait_until(lambda: any(s.due_at_us > resumed.next_tick_at_us for s in list(executor.starts)))
    assert held_back.run_id in executor.held.values()
    (record,) = shop.runs(states=[pb.RUN_STATE_SKIPPED])
    assert "paused" in record.error
    assert_no_gap_or_repeat(
        [tick for tick in ticks_accounted_for(shop) if tick != held_back.due_at_us]
    )


def test_quick_pauses_and_redeploys_neither_drop_nor_repeat_a_tick(shop):
    shop.executor({"job": FAST}, slots=1000).take()
    for number in range(8):
        shop.pause()
        shop.resume()
        executor = shop.executor({"job": {**FAST, "description": f"v{number}"}}, slots=1000)
    executor.take(2)
    shop.pause()
    assert_no_gap_or_repeat(ticks_accounted_for(shop))


def test_a_month_without_a_leader_gives_one_record_and_then_normal_ticks(shop):
    executor = shop.executor({"job": EACH_SECOND, "nightly": NIGHTLY})
    month_ago = (now_us() - 720 * HOUR) // SECOND * SECOND
    shop.pause()
    edit_job(shop, "job", next_tick_at=month_ago, paused=0)
    tonight = shop.job("nightly").next_tick_at_us
    edit_job(shop, "nightly", next_tick_at=tonight - 720 * HOUR)

    wait_until(lambda: shop.runs(job="nightly"))
    made_up, record = sorted(shop.runs(job="nightly"), key=lambda run: -run.due_at_us)
    assert made_up.due_at_us == tonight - 24 * HOUR
    assert (record.due_at_us, record.skipped_through_at_us) == (
        tonight - 720 * HOUR,
        tonight - 48 * HOUR,
    )
    wait_until(lambda: len(executor.starts) > 60)
    shop.pause()
    (record,) = shop.runs(job="job", states=[pb.RUN_STATE_SKIPPED])
    later = sorted(run.due_at_us for run in shop.runs(job="job") if run.id != record.id)
    assert record.due_at_us == month_ago
    assert_no_gap_or_repeat([record.skipped_through_at_us, *later], SECOND)


def test_a_cron_that_names_one_instant_runs_once_and_is_finished(lite):
    at = time.gmtime(time.time() + 3)
    cron = time.strftime("%S %M %H %d %m ? %Y", at)
    executor = lite.executor({"job": {"schedule": {"cron": cron, "zone": "UTC"}}})
    executor.finish(executor.take())
    lite.executor({"job": {"schedule": {"cron": cron, "zone": "UTC"}, "description": "again"}})
    assert (lite.job().next_tick_at_us, len(lite.runs())) == (0, 1)


def test_a_changed_schedule_starts_from_now_and_withdraws_the_old_ones_ticks(shop):
    shop.executor({"job": FAST}).take()
    shop.executor({"job": NIGHTLY})
    changed_at = now_us()
    job = shop.job()
    assert job.next_tick_at_us % (24 * HOUR) == 18 * HOUR
    assert "02:00" in job.schedule_words
    assert all(run.due_at_us < changed_at + 30 * MS for run in shop.runs())


def test_the_newest_live_declaration_wins_without_flapping(lite):
    old = lite.executor({"job": {"description": "old"}})
    new = lite.executor({"job": {"description": "new"}})
    old.connect(lite.node)
    restarted = lite.executor({"job": {"description": "old"}})
    old.leave()
    assert lite.job().definition.description == "new"
    new.leave()
    wait_until(lambda: lite.job().definition.description == "old")
    restarted.leave()
    wait_until(lambda: not lite.job().offered)


def test_a_schedule_that_cannot_be_evaluated_is_flagged_and_stops_no_other(shop):
    executor = shop.executor({"job": FAST, "lost": NIGHTLY})
    vanished = pb.JobDefinition(schedule={"cron": "0 2 * * *", "zone": "Atlantis/Capital"})
    edit_job(shop, "lost", definition=encode(vanished), next_tick_at=now_us())
    wait_until(lambda: "cannot tick" in shop.node.output.partition(shop.app)[2])
    assert "Atlantis/Capital" in shop.job("lost").problem
    flagged_at = now_us()
    wait_until(lambda: any(s.due_at_us > flagged_at + SECOND for s in list(executor.starts)))


def test_a_trigger_runs_now_and_leaves_the_schedule_alone(shop):
    executor = shop.executor({"job": NIGHTLY})
    next_tick = shop.job().next_tick_at_us
    asked = {"app": shop.app, "job": "job", "arguments_json": '{"a":1}', "request_id": "t"}
    run = shop.api.TriggerJob(**asked).run
    assert shop.api.TriggerJob(**asked).run == run
    assert executor.take().arguments_json == '{"a":1}'
    assert (shop.get(run).origin, shop.job().next_tick_at_us) == (pb.ORIGIN_TRIGGER, next_tick)


@pytest.mark.parametrize(
    ("definition", "field", "words"),
    [
        ({"schedule": {"cron": "61 * * * *", "zone": "UTC"}}, "cron", "61"),
        ({"schedule": {"cron": "0 2 * * *"}}, "zone", "zone is missing"),
        ({"schedule": {"cron": "0 2 * * *", "zone": "Asia/Shanghi"}}, "zone", "Asia/Shanghai"),
        ({"schedule": {"every_us": 1}}, "every", "100 milliseconds"),
        ({"retry": {"attempts": 0}}, "attempts", "is 0"),
        ({"retry": {"attempts": 2}}, "delays", "is 0"),
        ({"retry": {"attempts": 1, "factor": float("nan")}}, "factor", "nan"),
        ({"timeout_us": -1}, "timeout", "0 to 100 years"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_one_bad_declaration_is_named_and_declares_none(lite, definition, field, words):
    with refused("INVALID_ARGUMENT", "Job 'bad'", words) as refusal:
        Puppet(lite.app, {"good": {}, "bad": definition}).connect(lite.node)
    assert (refusal.detail.field, refusal.detail.item) == (field, 1)
    assert not lite.api.ListJobs(app=lite.app).jobs
