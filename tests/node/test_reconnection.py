"""An executor says what it holds, and the leader squares that with SQL."""

from tests.node.shop import HOUR, ONCE, Shop, quick_retries
from tests.waiting import wait_until
from tickwell.v1 import types_pb2 as pb


def outcomes(run):
    return [pb.Outcome.Name(each.outcome).removeprefix("OUTCOME_").lower() for each in run.attempts]


def test_held_attempts_are_adopted_and_undelivered_ones_handed_back_uncounted(shop):
    executor = shop.executor({"job": ONCE}, slots=2)
    kept, dropped, queued = shop.submit_many([{}] * 3)
    running, undelivered = executor.take(2)
    del executor.held[undelivered.attempt_id]
    assert not executor.connect(shop.node).stop_attempt_ids

    again = executor.take()
    assert (again.run_id, again.number) == (dropped.run_id, 1)
    assert again.attempt_id > undelivered.attempt_id
    assert shop.state(queued) == "waiting"  # The adopted attempt keeps its slot.
    executor.finish([running, again])
    assert outcomes(shop.get(kept)) == outcomes(shop.get(dropped)) == ["succeeded"]


def test_a_result_sent_again_after_its_commit_changes_nothing(shop):
    executor = shop.executor({"job": {"retry": {"attempts": 3, "delays_us": [HOUR]}}})
    good, bad = shop.submit_many([{}] * 2)
    starts = executor.take(2)
    for _ in range(2):
        executor.finish(starts[0], log="once\n")
        executor.finish(starts[1], pb.OUTCOME_FAILED)
        executor.held = {start.attempt_id: start.run_id for start in starts}
        executor.connect(shop.node)
    assert outcomes(shop.get(good)) == ["succeeded"]
    assert (outcomes(shop.get(bad)), shop.state(bad)) == (["failed"], "waiting")
    assert [each.text for each in shop.api.ReadLog(run=shop.selector(good)).chunks] == ["once\n"]


def test_what_becomes_of_lost_attempts_and_of_their_late_results(shop):
    """One test, since each needs the same ten seconds of absence."""
    jobs = {"job": quick_retries(3), "unoffered": quick_retries(3), "once": ONCE}
    gone = shop.executor(jobs)
    names = ["job", "unoffered", "unoffered", "once", "unoffered"]
    runs = retried, revived, cancelled, once, killed = shop.submit_many(
        [{"job": job} for job in names]
    )
    starts = {start.run_id: start for start in gone.take(5)}
    other = shop.executor({"job": jobs["job"]})
    gone.disconnect()

    second = other.take()
    assert (second.run_id, second.number) == (retried.run_id, 2)
    assert [shop.state(run) for run in runs] == [
        "running",
        "waiting",
        "waiting",
        "failed",
        "waiting",
    ]
    assert shop.cancel(cancelled) == "already_started"  # Its attempt may be running yet.
    shop.cancel(killed, kill=True)

    welcome = gone.connect(shop.node)
    assert list(welcome.stop_attempt_ids) == [
        starts[run.run_id].attempt_id for run in (retried, killed)
    ]
    assert (shop.state(revived), shop.get(revived).tries) == ("running", 1)
    gone.finish(list(starts.values()), result_json="1")

    assert not gone.starts
    assert (shop.state(cancelled), shop.state(killed)) == ("cancelled", "cancelled")
    for run in (revived, once):
        assert (shop.state(run), outcomes(shop.get(run))) == ("succeeded", ["succeeded"])
    assert outcomes(shop.get(retried)) == ["succeeded", "unspecified"]
    other.finish(second, result_json="2")
    assert shop.get(retried).result_json == "2"


def test_an_executor_that_stops_reading_starts_gets_no_more_and_is_not_lost(lite):
    blocked, healthy = lite.executor(), lite.executor()
    blocked.answering = False

    def both_go_to_the_healthy_one():
        runs = {run.run_id for run in lite.submit_many([{}] * 2)}
        wait_until(lambda: runs <= {*blocked.held.values(), *healthy.held.values()})
        done = list(healthy.starts)
        healthy.starts.clear()
        if done:
            healthy.finish(done)
        return len(done) == 2 and len(blocked.held) > 0

    wait_until(both_go_to_the_healthy_one, interval=0.1)
    blocked.answering = True
    blocked.finish(list(blocked.starts))
    assert all(run.tries == 1 for run in lite.runs())


def test_a_drained_executor_is_gone_at_once_but_one_killed_while_draining_is_waited_for(lite):
    def present():
        return {e.name: e for e in lite.node.status().executors if e.app == lite.app}

    busy = lite.executor({"job": ONCE})
    run = lite.submit()
    start = busy.take()
    busy.draining = True
    wait_until(lambda: present()[busy.name].draining)
    assert present()[busy.name].running == 1
    busy.disconnect()

    idle = lite.executor({"job": ONCE})
    idle.leave()
    wait_until(lambda: idle.name not in present())
    assert [each.id for each in lite.get(run).attempts] == [start.attempt_id]


def test_an_executor_cannot_take_or_settle_another_apps_attempt(lite, node):
    run = lite.submit()
    owner = lite.executor({"job": {"limit": 1}})
    start = owner.take()
    lite.submit()
    with Shop(node, lite.app + "x") as other:
        thief = other.executor()
        thief.held = {start.attempt_id: run.run_id}
        thief.connect(node)
        thief.finish(start, log="mine")

        own = other.submit("unoffered")
        thief.held = {start.attempt_id: own.run_id}
        thief.connect(node)
        other.cancel(own, kill=True)
        wait_until(lambda: thief.stops)
        thief.finish(start, pb.OUTCOME_KILLED)
    lite.let_turns_pass()
    assert not owner.stops and not owner.starts
    assert lite.state(run) == "running"
    assert not lite.api.ReadLog(run=lite.selector(run)).chunks
