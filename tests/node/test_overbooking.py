"""An executor that gets through brief attempts is sent more than its slots, and no other is."""

import time
from types import SimpleNamespace

import pytest

from tests.node.shop import HOUR, MS, ONCE
from tests.waiting import wait_until
from tickwell.v1.types_pb2 import JobDefinition
from tickwell.values.instants import now_us
from tickwell_scheduler.leader.overbooking import (
    FEWEST,
    HORIZON,
    SUSPENSION,
    Overbooking,
    need_free_slots,
)
from tickwell_scheduler.leader.rules import Rules

SLOTS = 60


def test_the_extra_follows_the_pace_of_brief_attempts():
    overbooking = Overbooking()
    for step in range(1, 101):  # 10,000 a second, half of them on threads.
        overbooking.note([MS] * 10, 5, now := step / 1000)
    slots, threads = overbooking.extra(now)
    assert 0.8 * 10_000 * HORIZON < slots <= 10_000 * HORIZON
    assert threads == pytest.approx(slots / 2, abs=1)
    assert overbooking.extra(now + HORIZON) == (0, 0)

    overbooking.suspend(now)
    overbooking.note([MS] * 100, 0, now + SUSPENSION / 2)
    assert overbooking.extra(now + SUSPENSION / 2) == (0, 0)
    overbooking.note([MS] * 100, 0, now + SUSPENSION)
    assert overbooking.extra(now + SUSPENSION) == (100, 0)


@pytest.mark.parametrize("durations", [[MS] * (FEWEST - 1), [1000 * MS] * 1000])
def test_few_attempts_or_long_ones_earn_nothing(durations):
    overbooking = Overbooking()
    overbooking.note(durations, len(durations), 1.0)
    assert overbooking.extra(1.0) == (0, 0)


@pytest.mark.parametrize(
    ("definition", "tries", "needed"),
    [
        ({}, [0, 1], False),
        ({}, [0, 2], True),
        (ONCE, [0], True),
        ({"rate": {"count": 1, "per_us": MS}}, [0], True),
    ],
)
def test_a_last_attempt_and_a_job_with_a_rate_need_free_slots(definition, tries, needed):
    due = [SimpleNamespace(tries=each, expires_at=None) for each in tries]
    assert need_free_slots(Rules(JobDefinition(**definition)), due, 0) == needed


@pytest.mark.parametrize(("expires_at", "needed"), [(HOUR + 500 * MS, True), (2 * HOUR, False)])
def test_so_does_a_run_that_could_expire_while_it_waits(expires_at, needed):
    due = [SimpleNamespace(tries=0, expires_at=each) for each in (None, expires_at)]
    assert need_free_slots(Rules(JobDefinition()), due, HOUR) == needed


def most_held(shop, executor, *, until):
    """Keeps the executor busy with brief attempts, and gives the most that it had at once."""
    most, rounds, deadline = 0, 0, time.monotonic() + 60
    while not until(most, rounds) and time.monotonic() < deadline:
        shop.submit_many([{}] * 2 * SLOTS)
        wait_until(lambda: len(executor.starts) >= SLOTS, interval=0.002)
        starts = executor.take(len(executor.starts))
        most, rounds = max(most, len(starts)), rounds + 1
        executor.finish(starts, started_at_us=now_us() - MS)
    return most


def test_an_executor_that_allows_it_is_overbooked(shop):
    executor = shop.executor(slots=SLOTS, overbookable=True)
    assert most_held(shop, executor, until=lambda most, _: most > SLOTS) > SLOTS


@pytest.mark.parametrize(
    ("definition", "allows"), [({}, False), (ONCE, True)], ids=["not allowed", "one attempt"]
)
def test_otherwise_it_holds_no_more_than_its_slots(shop, definition, allows):
    executor = shop.executor({"job": definition}, slots=SLOTS, overbookable=allows)
    assert most_held(shop, executor, until=lambda _, rounds: rounds == 5) == SLOTS
