"""Runs start in order, never early, and no job keeps another waiting."""

import random
from collections import Counter

from tests.node.shop import HOUR, MS, SECOND
from tests.waiting import wait_until
from tickwell.values.instants import now_us


def earliest_start(executor, start):
    return executor.received_at[start.attempt_id] + start.start_in_us


def test_shuffled_due_times_start_in_order_and_none_early(shop):
    executor = shop.executor({"job": {}, "other": {}}, slots=500)
    chance = random.Random(1)
    base = now_us() + SECOND
    times = chance.sample(range(base, base + 500 * MS), 200)
    runs = shop.submit_many([{"at_us": at, "job": chance.choice(["job", "other"])} for at in times])
    starts = executor.take(200)
    assert all(earliest_start(executor, start) >= start.due_at_us for start in starts)
    for job in ("job", "other"):
        due_times = [start.due_at_us for start in starts if start.job == job]
        assert due_times == sorted(due_times)
    assert {start.run_id for start in starts} == {run.run_id for run in runs}


def test_among_due_runs_priority_goes_first_and_then_order_of_arrival(shop):
    chance = random.Random(2)
    priorities = [chance.choice([-1000, -1, 0, 0, 5, 1000]) for _ in range(30)]
    shop.submit(priority=1000, delay_us=HOUR)
    runs = shop.submit_many([{"priority": priority} for priority in priorities])
    executor = shop.executor(slots=3)
    started = []
    for _ in range(10):
        started += (starts := executor.take(3))
        executor.finish(starts)
    expected = sorted(zip(priorities, runs, strict=True), key=lambda pair: -pair[0])
    assert [start.run_id for start in started] == [run.run_id for _, run in expected]


def test_priority_does_not_overtake_a_run_that_is_due_sooner(lite):
    executor = lite.executor(slots=1)
    at = now_us() + SECOND
    sooner, urgent = lite.submit_many([{"at_us": at}, {"at_us": at + 5 * MS, "priority": 9}])
    first = executor.take()
    # On a machine so slow that both were due by the claim, priority rightly wins.
    both_due = executor.received_at[first.attempt_id] >= urgent.due_at_us
    assert first.run_id == sooner.run_id or both_due


def test_jobs_that_wait_for_one_slot_go_in_order_of_due_time(lite):
    names = [f"job{n}" for n in random.Random(3).sample(range(12), 12)]
    lite.executor({name: {} for name in sorted(names)}).leave()
    for name in names:
        lite.submit(name)
    executor = lite.executor({name: {} for name in names}, slots=1)
    for name in names:
        start = executor.take()
        assert start.job == name
        executor.finish(start)


def test_a_backlog_starves_no_other_job(shop):
    shop.submit_many([{"job": "bulk"}] * 3000)
    executor = shop.executor({"bulk": {}, "job": {}}, slots=4)
    starts = executor.take(4)
    shop.submit_many([{}] * 2)
    executor.finish(starts)
    assert Counter(start.job for start in executor.take(4)) == {"bulk": 2, "job": 2}


def test_many_backlogs_share_the_slots(lite):
    names = [f"job{n}" for n in range(30)]
    lite.submit_many([{"job": name} for name in names for _ in range(100)])
    executor = lite.executor({name: {} for name in names}, slots=300)
    shares = Counter(start.job for start in executor.take(300))
    assert set(shares) == set(names)
    assert max(shares.values()) <= 2 * 300 / len(names)


def test_thousands_of_jobs_due_together_each_run_once(shop):
    names = [f"job{n}" for n in range(2500)]
    executor = shop.executor({name: {} for name in names}, slots=3000)
    shop.submit_many([{"job": name} for name in names])
    starts = executor.take(2500)
    assert sorted(start.job for start in starts) == sorted(names)
    executor.finish(starts)


def test_slots_and_threads_are_never_exceeded_and_full_threads_hold_up_nothing_else(lite):
    executor = lite.executor({"sync": {}, "job": {}}, slots=5, threads=2, threaded=["sync"])
    lite.submit_many([{"job": "sync"}] * 10)
    on_threads = executor.take(2)
    lite.submit_many([{}] * 10)
    assert [start.job for start in executor.take(3)] == ["job"] * 3
    assert lite.node.status().executors and not executor.starts
    executor.finish(on_threads[0])
    executor.take()
    assert len(executor.held) == 5


def test_a_run_goes_only_where_its_handler_is_and_to_the_least_loaded(lite):
    old = lite.executor({"job": {}}, slots=10)
    new = lite.executor({"job": {}, "fresh": {}}, slots=30)
    lite.submit_many([{}] * 20)
    wait_until(lambda: len(old.starts) + len(new.starts) == 20)
    assert (len(old.starts), len(new.starts)) == (5, 15)
    lite.submit_many([{"job": "fresh"}] * 5)
    assert [start.job for start in new.take(20)[15:]] == ["fresh"] * 5
