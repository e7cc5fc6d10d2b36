"""A waiting run says why it waits. So do a skipped tick, and a job that has no next tick."""

import pytest

from tests.node.shop import HOUR, MS, SECOND, in_sql, refused
from tests.waiting import wait_until
from tickwell.v1 import types_pb2 as pb
from tickwell_scheduler.insight.waits import why_waiting
from tickwell_scheduler.store import cluster, jobs, search


def wait_of(shop, run, reason):
    """Waits for the reason, since an executor shows as connected a moment after it is."""
    wanted = pb.WaitReason.Value(f"WAIT_REASON_{reason}")
    wait_until(lambda: shop.get(run).wait.reason == wanted, what=reason)
    wait = shop.get(run).wait
    assert wait.words
    return wait


def test_one_run_through_reason_after_reason(shop):
    run = shop.submit(delay_us=HOUR, key="k")
    assert wait_of(shop, run, "NOT_DUE").words == "It is due in 1h."
    shop.submit_many([{}, {"priority": 1}, {"priority": 1, "delay_us": HOUR}, {"priority": -1}])
    shop.reschedule(run, delay_us=0)
    assert wait_of(shop, run, "NO_EXECUTOR").ahead == pb.Count(value=2)
    shop.pause()
    wait_of(shop, run, "JOB_PAUSED")
    shop.api.UpdateApp(app=shop.app, paused=True)
    wait_of(shop, run, "APP_PAUSED")
    shop.api.UpdateApp(app=shop.app, paused=False)
    shop.resume()

    shop.executor({"job": {"labels": {"gpu": "yes"}}})
    shop.executor({"other": {}}, labels={"gpu": "yes"})  # It has the label, but not the handler.
    assert wait_of(shop, run, "NO_EXECUTOR_WITH_LABELS").labels == {"gpu": "yes"}
    assert not shop.job().offered
    puppet = shop.executor({"job": {"labels": {"gpu": "yes"}}}, labels={"gpu": "yes"}, slots=1)
    first = puppet.take()
    assert wait_of(shop, run, "EXECUTORS_FULL").executors == 1 and shop.job().offered
    puppet.finish(first)
    puppet.finish(puppet.take())
    start = puppet.take()

    successor = shop.submit(key="k", if_exists=2)
    assert wait_of(shop, successor, "BEHIND_KEY").run_id == run.run_id
    shop.cancel(successor)
    puppet.finish(start, pb.OUTCOME_SNOOZED, snooze_us=HOUR)
    wait_of(shop, run, "SNOOZED")
    puppet.finish(puppet.take())
    shop.reschedule(run, delay_us=0)
    puppet.finish(puppet.take(), pb.OUTCOME_FAILED)
    assert wait_of(shop, run, "BACKING_OFF").until_at_us == shop.get(run).next_attempt_at_us


@pytest.mark.parametrize(
    ("definition", "options", "reason", "words"),
    [
        ({"limit": 1}, {}, "LIMIT", "limit of 1"),
        ({"overlap": {"policy": pb.OVERLAP_POLICY_QUEUE}}, {}, "OVERLAP", "one at a time"),
        ({"rate": {"count": 1, "per_us": HOUR}}, {}, "RATE", "only 1 start in 1h"),
        ({"route": pb.ROUTE_BUSY_OVER}, {}, "ROUTE", "route"),
        ({}, {"threads": 1, "threaded": ["job"]}, "EXECUTORS_FULL", "threads"),
    ],
)
def test_a_run_that_is_held_back_by_the_one_before(lite, definition, options, reason, words):
    puppet = lite.executor({"job": definition}, **options)
    _, second = lite.submit_many([{}, {}])
    puppet.take()
    assert words in wait_of(lite, second, reason).words


def test_a_run_whose_route_is_full_while_another_executor_is_not(lite):
    job = {"job": {"route": pb.ROUTE_FIRST}}
    first, _ = lite.executor(job, name="a", slots=1), lite.executor(job, name="b")
    _, second = lite.submit_many([{}, {}])
    first.take()
    assert wait_of(lite, second, "ROUTE").route == pb.ROUTE_FIRST


def test_with_no_leader_that_is_the_reason(lite, monkeypatch):
    run = lite.submit()
    lead = cluster.lead
    monkeypatch.setattr(cluster, "lead", lambda tx: lead(tx)._replace(heartbeat_age=HOUR))

    def ask(tx):
        row = search.by_id(tx, [run.run_id])[run.run_id]
        return why_waiting(tx, row, jobs.by_id(tx, [row.job_id])[row.job_id], 0, row.due_at + 1)

    assert in_sql(lite.node.db, ask).reason == pb.WAIT_REASON_NO_LEADER


def test_a_drained_executor_finishes_its_work_and_gets_no_more(lite):
    puppet = lite.executor({"job": {}, "b": {}, "a": {}}, was={"a": ["old"]})
    named = {"app": lite.app, "executor": puppet.name}
    page = lite.api.ListHandlers(**named, limit=2)
    assert page.handlers == ["a", "b"]
    assert lite.api.ListHandlers(**named, cursor=page.next_cursor).handlers == ["job"]

    before = lite.submit()
    start = puppet.take()
    assert lite.api.DrainExecutor(**named).running == 1
    after = lite.submit()
    puppet.finish(start)
    puppet.connect(lite.node)
    lite.let_turns_pass()
    assert lite.state(before) == "succeeded" and not puppet.starts
    wait_of(lite, after, "EXECUTORS_AWAY")
    (status,) = (each for each in lite.node.status().executors if each.app == lite.app)
    assert (status.drained, status.draining, status.handlers) == (True, False, 3)

    lite.api.DrainExecutor(**named, undo=True)
    assert puppet.take().run_id == after.run_id
    with refused("NOT_FOUND", puppet.name):
        lite.api.DrainExecutor(app=lite.app, executor=puppet.name[:-1])


def test_a_skipped_tick_and_a_job_without_a_tick_say_why(lite):
    jobs = {
        "job": {"schedule": {"every_us": 100 * MS}},
        "delayed": {"schedule": {"fixed_delay_us": 100 * MS}},
        "over": {"schedule": {"every_us": SECOND}, "end_at_us": SECOND},
        "plain": {},
    }
    lite.executor(jobs).take(2)
    (skipped, *_) = wait_until(lambda: lite.runs(states=[pb.RUN_STATE_SKIPPED]))
    assert skipped.skip_reason == pb.SKIP_REASON_OVERLAP
    assert lite.job().no_tick_reason == pb.NO_TICK_REASON_UNSPECIFIED
    lite.pause()
    assert [pb.NoTickReason.Name(lite.job(name).no_tick_reason)[15:] for name in jobs] == [
        *("JOB_PAUSED", "AWAITS_RUN", "FINISHED", "NO_SCHEDULE")
    ]
