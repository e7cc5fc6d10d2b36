"""Overlap, limits and rates hold across executors."""

from itertools import pairwise

from tests.node.shop import HOUR, MS, SECOND, Shop
from tests.node.test_schedules import STEP, assert_no_gap_or_repeat, edit_job, ticks_accounted_for
from tests.waiting import wait_until
from tickwell.v1 import types_pb2 as pb
from tickwell.values.instants import now_us

TICKING = {"schedule": {"every_us": STEP}}
WAITING, SKIPPED = [pb.RUN_STATE_WAITING], [pb.RUN_STATE_SKIPPED]


def overlap(policy, **fields):
    return {"overlap": {"policy": pb.OverlapPolicy.Value(f"OVERLAP_POLICY_{policy}"), **fields}}


def wait_for_skips(shop, ticks):
    """Gives the latest record, once it covers so many ticks."""

    def long_enough():
        record = next(reversed(shop.runs(states=SKIPPED)), None)
        covered = record and (record.skipped_through_at_us - record.due_at_us) // STEP + 1
        return covered and covered >= ticks and record

    return wait_until(long_enough, interval=0.05)


def take_any(*executors):
    executor = wait_until(lambda: next((each for each in executors if each.starts), None))
    return executor, executor.take()


def test_by_default_ticks_are_skipped_while_a_run_goes_and_a_trigger_waits_its_turn(shop):
    executors = [shop.executor({"job": TICKING}) for _ in range(2)]
    holder, long_run = take_any(*executors)
    record = wait_for_skips(shop, 4)
    assert (record.due_at_us, record.error) == (
        long_run.due_at_us + STEP,
        "An earlier run had not ended.",
    )
    triggered = shop.api.TriggerJob(app=shop.app, job="job").run
    shop.let_turns_pass()
    assert sum(len(each.held) for each in executors) == 1

    holder.finish(long_run)
    holder, start = take_any(*executors)
    assert start.run_id == triggered.run_id
    holder.finish(start)
    take_any(*executors)
    shop.pause()
    assert_no_gap_or_repeat([t for t in ticks_accounted_for(shop) if t != triggered.due_at_us])


def test_a_retry_that_is_backing_off_and_a_cancelled_run_skip_no_tick(shop):
    executor = shop.executor({"job": {**TICKING, "retry": {"attempts": 2, "delays_us": [HOUR]}}})
    executor.finish(first := executor.take(), pb.OUTCOME_FAILED)
    assert executor.take().run_id != first.run_id
    assert shop.state(first) == "waiting"

    shop.edit("unoffered", **TICKING)
    waiting = wait_until(lambda: shop.runs(job="unoffered", states=WAITING))
    shop.cancel(waiting[0].id)
    assert wait_until(lambda: shop.runs(job="unoffered", states=WAITING))[0].id > waiting[0].id


def test_a_queue_holds_ticks_up_to_its_cap(shop):
    executor = shop.executor({"job": {**TICKING, **overlap("QUEUE", cap=3)}})
    first = executor.take()
    assert "queue" in wait_for_skips(shop, 2).error
    queued = shop.runs(states=WAITING)
    assert len(queued) == 3
    executor.finish(first)
    assert executor.take().run_id == queued[0].id


def test_a_replacing_tick_kills_the_run_and_starts_only_once_that_has_stopped(shop):
    executor = shop.executor({"job": {**TICKING, **overlap("REPLACE")}})
    submitted = shop.submit(priority=-1, delay_us=HOUR)
    first = executor.take()
    wait_until(lambda: first.attempt_id in executor.stops)
    assert shop.get(first).progress.stopping
    wait_until(lambda: len(shop.runs(error_contains="later tick")) >= 2)
    assert not executor.starts

    executor.finish(first, pb.OUTCOME_KILLED)
    assert executor.take().due_at_us >= first.due_at_us + 3 * STEP
    assert (shop.state(first), shop.get(first).error) == (
        "cancelled",
        "A later tick took its place.",
    )
    assert shop.state(submitted) == "waiting"


def test_ticks_of_a_job_that_nobody_offers_do_not_pile_up(lite):
    lite.edit(**TICKING, **overlap("ALLOW"), misfire={"grace_us": SECOND})
    assert "No executor" in wait_for_skips(lite, 5).error
    assert len(lite.runs(states=WAITING)) <= 12
    assert not lite.job().offered


def test_a_limit_holds_across_executors_and_follows_an_edit(shop):
    executors = [shop.executor({"job": {}, "free": {}}) for _ in range(2)]

    def running():
        shop.let_turns_pass()
        return sum(len(each.held) for each in executors)

    shop.submit_many([{}] * 2)
    assert running() == 2
    shop.edit(limit=3)
    shop.submit_many([{}] * 20)
    assert running() == 3
    for _ in range(5):
        holder, start = take_any(*executors)
        holder.finish(start)
    assert running() == 3
    shop.edit(limit=5)
    assert running() == 5


def test_a_rate_spaces_starts_evenly(shop):
    executor = shop.executor({"job": {"rate": {"count": 100, "per_us": SECOND}}})
    due_at = shop.submit_many([{}] * 50)[0].due_at_us
    starts = executor.take(50)
    assert all(executor.planned[s.attempt_id] >= due_at + n * 10 * MS for n, s in enumerate(starts))
    # One whose commit was slow is sent late, and so is told to start at once.
    on_time = [executor.planned[start.attempt_id] for start in starts if start.start_in_us]
    assert all(later - earlier >= 10 * MS for earlier, later in pairwise(on_time))


def test_overlap_limit_and_rate_outlast_the_leader(own_node):
    jobs = {"job": TICKING, "two": {"limit": 2}, "slow": {"rate": {"count": 1, "per_us": HOUR}}}
    with Shop(own_node) as shop:
        executor = shop.executor(jobs)
        shop.submit_many([{"job": "two"}, {"job": "slow"}] * 3)
        starts = executor.take(4)
        executor.finish([start for start in starts if start.job == "slow"])
        shop.restart_node()
        spare = shop.executor(jobs)
        restarted_at = now_us()
        wait_until(lambda: wait_for_skips(shop, 1).skipped_through_at_us > restarted_at)
        shop.let_turns_pass()
        assert not executor.starts and not spare.starts


def test_misfire_policies(shop):
    hourly = {"schedule": {"every_us": HOUR}}
    policies = {"once": {}, "skip": {"policy": pb.MISFIRE_POLICY_SKIP}}
    policies["all"] = {"policy": pb.MISFIRE_POLICY_ALL, "cap": 3}
    policies["lenient"] = {"policy": pb.MISFIRE_POLICY_SKIP, "grace_us": HOUR}
    executor = shop.executor({name: {**hourly, "misfire": each} for name, each in policies.items()})
    set_at = now_us() // SECOND * SECOND - 10 * HOUR - 600 * SECOND
    for name in policies:
        edit_job(shop, name, scheduled_at=set_at, next_tick_at=set_at + HOUR)

    ran = {name: [] for name in policies}
    for _ in range(5):
        executor.finish(start := executor.take())
        ran[start.job].append((start.due_at_us - set_at) // HOUR)
    assert ran == {"once": [10], "skip": [], "all": [8, 9, 10], "lenient": [10]}
    for name in policies:
        assert ticks_accounted_for(shop, HOUR, name) == [set_at + n * HOUR for n in range(1, 11)]


def test_a_queue_takes_no_more_ticks_for_an_absent_executor_if_late_ones_are_not_wanted(shop):
    misfire = {"policy": pb.MISFIRE_POLICY_SKIP, "grace_us": SECOND}
    shop.edit(handler="gone", misfire=misfire, **TICKING, **overlap("QUEUE", cap=10_000))
    wait_until(lambda: any("No executor" in run.error for run in shop.runs(states=SKIPPED)))
    assert len(shop.runs(states=WAITING)) <= SECOND // STEP + 2
