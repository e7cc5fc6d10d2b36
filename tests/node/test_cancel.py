"""Cancel, reschedule and expiry."""

import random
from concurrent.futures import ThreadPoolExecutor

from tests.node.shop import HOUR, MS, SECOND, quick_retries, refused
from tests.waiting import wait_until
from tickwell.v1 import types_pb2 as pb
from tickwell.values.instants import now_us


def test_cancel_says_what_it_found(shop):
    executor = shop.executor({"job": quick_retries(5)})
    waiting, running = shop.submit(key="later", delay_us=HOUR), shop.submit(key="now")
    start = executor.take()
    assert [shop.cancel(run) for run in ("later", "later", waiting)] == [
        "cancelled",
        "already_ended",
        "already_ended",
    ]
    assert [shop.cancel(run) for run in ("never", 12345)] == ["not_found"] * 2
    assert shop.cancel(running) == "already_started"
    assert shop.get(running).cancel_requested

    executor.finish(start, pb.OUTCOME_FAILED)
    assert (shop.state(running), shop.get(running).tries) == ("cancelled", 1)


def test_a_resent_cancel_gets_its_first_answer_and_spares_a_later_run(shop):
    shop.submit(key="k", delay_us=HOUR)
    assert shop.cancel("k", request_id="c1") == "cancelled"
    assert shop.cancel("absent", request_id="c2") == "not_found"
    later = shop.submit_many([{"key": "k"}, {"key": "absent"}])
    assert shop.cancel("k", request_id="c1") == "cancelled"
    assert shop.cancel("absent", request_id="c2") == "not_found"
    assert [shop.state(run) for run in later] == ["waiting"] * 2


def test_cancels_that_arrive_together_each_get_their_own_answer(shop):
    executor = shop.executor()
    shop.submit(key="running")
    executor.take()
    keys = [f"k{n}" for n in range(30)]
    shop.submit_many([{"key": key, "delay_us": HOUR} for key in (*keys, "spared")])
    # Each key is cancelled by two calls, and each call is sent twice.
    calls = [(key, f"{key}-{n}") for key in (*keys, "running", "never") for n in (1, 1, 2, 2)]
    with ThreadPoolExecutor(16) as threads:
        effects = list(threads.map(lambda each: shop.cancel(each[0], request_id=each[1]), calls))

    answers = [sorted(effects[first : first + 4]) for first in range(0, len(calls), 4)]
    assert effects[::2] == effects[1::2]
    assert answers[:-2] == [["already_ended"] * 2 + ["cancelled"] * 2] * len(keys)
    assert answers[-2:] == [["already_started"] * 4, ["not_found"] * 4]
    assert [run.key for run in shop.runs(states=[pb.RUN_STATE_WAITING])] == ["spared"]


def test_a_run_whose_cancel_races_its_claim_either_starts_or_is_cancelled(shop):
    executor = shop.executor(slots=500)
    at = now_us() + 300 * MS
    runs = shop.submit_many([{"key": f"k{n}", "at_us": at + n * 2 * MS} for n in range(200)])
    keys = random.Random(4).sample([f"k{n}" for n in range(200)], 200)
    wait_until(lambda: now_us() > at - 100 * MS)
    with ThreadPoolExecutor(4) as threads:
        effects = dict(
            zip(keys, threads.map(lambda key: shop.cancel(key, request_id=key), keys), strict=True)
        )
    started = {key for key, effect in effects.items() if effect == "already_started"}
    assert set(effects.values()) <= {"cancelled", "already_started"}
    marker = shop.submit(key="marker", at_us=runs[-1].due_at_us + MS)
    wait_until(lambda: marker.run_id in executor.held.values())
    assert {start.key for start in executor.starts} == started | {"marker"}


def test_reschedule_moves_a_run_either_way(shop):
    executor = shop.executor()
    soon = shop.submit(key="soon", delay_us=30 * SECOND)
    late = shop.submit(key="late", delay_us=HOUR)
    far = now_us() + 2 * HOUR
    assert shop.reschedule(soon, at_us=far) == "rescheduled"
    assert shop.reschedule("late", delay_us=50 * MS) == "rescheduled"
    start = executor.take()
    assert (start.run_id, shop.get(soon).due_at_us) == (late.run_id, far)
    assert shop.reschedule("late", delay_us=0) == "already_started"
    executor.finish(start)
    assert shop.reschedule("late", delay_us=0) == "already_ended"
    assert shop.reschedule("never", delay_us=0) == "not_found"
    with refused("INVALID_ARGUMENT", "Neither delay nor at"):
        shop.reschedule("soon")


def test_rescheduling_a_retry_keeps_the_planned_time(lite):
    executor = lite.executor()
    run = lite.submit()
    executor.finish(executor.take(), pb.OUTCOME_FAILED)
    lite.reschedule(run, delay_us=0)
    retry = executor.take()
    assert (retry.number, retry.due_at_us) == (2, run.due_at_us)


def test_an_expiry_moves_with_its_run_only_if_it_was_counted_from_it(lite):
    relative = lite.submit(delay_us=HOUR, expires_after_us=SECOND)
    lite.reschedule(relative, delay_us=2 * HOUR)
    assert lite.get(relative).expires_at_us == lite.get(relative).due_at_us + SECOND
    fixed = lite.submit(expires_at_us=now_us() + HOUR)
    with refused("INVALID_ARGUMENT", "expires at"):
        lite.reschedule(fixed, delay_us=2 * HOUR)


def test_a_run_expires_with_no_executor_and_never_starts_late(shop):
    unattended = shop.submit("nobodys", expires_after_us=MS)
    assert shop.wait(unattended).state == pb.RUN_STATE_EXPIRED

    executor = shop.executor(slots=1)
    running = shop.submit(expires_after_us=HOUR)
    start = executor.take()
    stale, fresh = shop.submit_many([{"expires_after_us": MS}, {}])
    wait_until(lambda: now_us() > stale.due_at_us + MS)
    executor.finish(start)
    assert executor.take().run_id == fresh.run_id
    assert (shop.state(stale), shop.state(running)) == ("expired", "succeeded")
