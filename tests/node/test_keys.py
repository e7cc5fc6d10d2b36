"""A key names one unfinished run, and at most one successor."""

import random
from concurrent.futures import ThreadPoolExecutor

from tests.node.shop import HOUR, MS, SECOND, quick_retries, refused
from tests.waiting import wait_until
from tickwell.v1 import types_pb2 as pb
from tickwell.v1.scheduler_pb2 import IF_EXISTS_ERROR as ERROR
from tickwell.v1.scheduler_pb2 import IF_EXISTS_REPLACE as REPLACE

UNFINISHED = [pb.RUN_STATE_WAITING, pb.RUN_STATE_RUNNING]


def test_keys_are_compared_byte_for_byte_and_per_job(shop):
    keys = ["order", "Order", "order ", "ordér", "orde\u0301r", "😀", "😁", "1", "01", "1.0"]
    assert all(run.created for run in shop.submit_many([{"key": key} for key in keys]))
    assert not any(run.created for run in shop.submit_many([{"key": key} for key in keys]))
    assert shop.submit("other", key="order").created
    assert shop.cancel("1") == "cancelled"
    assert [run.key for run in shop.runs(states=[pb.RUN_STATE_CANCELLED])] == ["1"]


def test_keep_replace_and_error_on_a_waiting_run(shop):
    first = shop.submit(key="k", delay_us=HOUR)
    kept = shop.submit(key="k")
    assert (kept.run_id, kept.created, kept.due_at_us) == (first.run_id, False, first.due_at_us)
    with refused("ALREADY_EXISTS", "'k'", str(first.run_id)) as refusal:
        shop.submit(key="k", if_exists=ERROR)
    assert refusal.detail.run_id == first.run_id

    second, third = shop.submit_many([{"key": "k", "if_exists": REPLACE}] * 2)
    assert [shop.state(run) for run in (first, second, third)] == ["cancelled"] * 2 + ["waiting"]
    assert str(second.run_id) in shop.get(first).error
    assert shop.executor().take().run_id == third.run_id


def test_replacing_a_running_run_queues_one_successor_in_place_of_its_retry(shop):
    executor = shop.executor({"job": quick_retries(5)})
    first = shop.submit(key="k")
    start = executor.take()
    assert shop.submit(key="k").state == pb.RUN_STATE_RUNNING
    second, third = (shop.submit(key="k", if_exists=REPLACE) for _ in range(2))
    marker = shop.submit()
    assert executor.take().run_id == marker.run_id  # The successor is due, and still waits.

    executor.finish(start, pb.OUTCOME_FAILED, error="boom")
    assert executor.take().run_id == third.run_id
    assert (shop.state(first), shop.state(second)) == ("cancelled", "cancelled")
    assert shop.get(first).attempts[0].error == "boom"


def test_a_handler_continues_its_own_key_until_that_is_cancelled(shop):
    executor = shop.executor()
    first = shop.submit(key="k")
    start = executor.take()
    second = shop.submit(key="k", from_run_id=first.run_id)
    assert second.created
    assert not shop.submit(key="k", from_run_id=first.run_id).created
    executor.finish(start)

    start = executor.take()
    third = shop.submit(key="k", from_run_id=second.run_id)
    assert shop.cancel("k") == "already_started"
    assert not shop.submit(key="k", from_run_id=second.run_id, if_exists=REPLACE).created
    executor.finish(start)
    states = [shop.state(run) for run in (first, second, third)]
    assert (states, len(shop.runs())) == (["succeeded", "succeeded", "cancelled"], 3)


def test_a_key_submitted_after_its_running_run_was_cancelled_is_not_swallowed(shop):
    executor = shop.executor()
    shop.submit(key="k")
    start = executor.take()
    shop.cancel("k")
    anew = shop.submit(key="k")
    executor.finish(start, pb.OUTCOME_FAILED)
    assert executor.take().run_id == anew.run_id != start.run_id


def test_cancelling_only_the_successor_gives_the_run_its_retries_back(shop):
    executor = shop.executor({"job": quick_retries(2)})
    first = shop.submit(key="k")
    start = executor.take()
    assert shop.cancel(shop.submit(key="k", if_exists=REPLACE)) == "cancelled"
    executor.finish(start, pb.OUTCOME_FAILED)
    assert executor.take().run_id == first.run_id


def test_unique_for_holds_a_key_after_the_run_has_ended_and_then_lets_go(shop):
    executor = shop.executor()
    held = shop.submit(key="held", unique_for_us=HOUR)
    brief = shop.submit(key="brief", unique_for_us=200 * MS)
    executor.finish(executor.take(2))
    for if_exists in (0, REPLACE):
        again = shop.submit(key="held", if_exists=if_exists)
        assert (again.run_id, again.state) == (held.run_id, pb.RUN_STATE_SUCCEEDED)
    with refused("ALREADY_EXISTS"):
        shop.submit(key="held", if_exists=ERROR)
    assert shop.submit("other", key="held").created

    run = wait_until(lambda: (run := shop.submit(key="brief")).created and run)
    assert shop.get(run).created_at_us >= shop.get(brief).ended_at_us + 200 * MS


def test_racing_calls_leave_one_run_for_a_key_and_a_cancel_never_misses_it(shop):
    def replace(_):
        return shop.submit(key="k", delay_us=HOUR, if_exists=REPLACE)

    def move(_):
        return shop.reschedule("k", delay_us=2 * HOUR)

    replace(0)
    with ThreadPoolExecutor(6) as threads:
        work = [threads.submit(replace if n % 2 else move, n) for n in range(80)]
        assert {each.result() for each in work[::2]} == {"rescheduled"}
        assert all(each.result().created for each in work[1::2])
    assert (len(shop.runs()), len(shop.runs(states=UNFINISHED))) == (41, 1)


def test_random_calls_agree_with_a_simple_model(shop):
    """The model: each key has a current run and a successor, and nothing else is unfinished."""
    chance = random.Random(7)
    executor = shop.executor({"job": {"retry": {"attempts": 99, "delays_us": [HOUR]}}})
    current, successor, running, doomed = {}, {}, {}, set()
    for _ in range(120):
        key, action = chance.choice("ab"), chance.choice(["keep", "replace", "cancel", "step"] * 2)
        if action == "cancel":
            effect = shop.cancel(key)
            assert (effect == "cancelled") == (key in current and key not in running)
            successor.pop(key, None)
            doomed.add(current[key]) if key in running else current.pop(key, None)
        elif action == "step" and key in running:
            outcome = chance.choice([pb.OUTCOME_SUCCEEDED, pb.OUTCOME_FAILED])
            executor.finish(running.pop(key), outcome)
            if key in successor:
                current[key] = successor.pop(key)
            elif outcome == pb.OUTCOME_SUCCEEDED or current[key] in doomed:
                del current[key]
        elif action == "step" and key in current:
            assert shop.reschedule(key, delay_us=-SECOND) == "rescheduled"
            running[key] = executor.take()
            assert running[key].run_id == current[key]
        elif action != "step":
            run = shop.submit(key=key, delay_us=HOUR, if_exists=REPLACE * (action == "replace"))
            holder = successor.get(key) or current.get(key)
            assert run.created == (action == "replace" or holder is None or holder in doomed)
            if run.created:
                (successor if key in running else current)[key] = run.run_id
        expected = {*current.values(), *successor.values()}
        assert {run.id for run in shop.runs(states=UNFINISHED)} == expected
