"""Starts leave the timetable in the leader's order, never early, and without spinning."""

import asyncio
import random

import pytest
import uvloop

from tickwell.executor import alarm, timetable
from tickwell.executor.attempt import Arrival, Attempt
from tickwell.v1.executor_pb2 import Dispatch
from tickwell.values.instants import monotonic_us


async def launches_of(dispatches):
    launched, wakes, done = [], 0, asyncio.Event()

    class Counted(timetable.Timetable):
        def _launch_due(self):
            nonlocal wakes
            wakes += 1
            super()._launch_due()

    def launch(attempts):
        launched.extend((attempt, monotonic_us()) for attempt in attempts)
        if len(launched) == sum(len(each.starts) for each in dispatches):
            done.set()

    table = Counted(asyncio.get_running_loop(), launch)
    arrivals = [(each, Arrival(each, monotonic_us(), None)) for each in dispatches]
    table.add([Attempt(start, arrival) for each, arrival in arrivals for start in each.starts])
    await done.wait()
    table.close()
    return launched, wakes


@pytest.mark.parametrize("kind", ["LoopAlarm", "Alarm"])
@pytest.mark.parametrize("run", [asyncio.run, uvloop.run], ids=["asyncio", "uvloop"])
def test_order_and_time(run, kind, monkeypatch):
    """The dispatches were sent at different times, and are read at once."""
    monkeypatch.setattr(timetable, "Alarm", getattr(alarm, kind))
    chance = random.Random(3)
    dispatches = [Dispatch(sent_at_us=sent_at_us) for sent_at_us in (0, 7000, 14_000)]
    for dispatch in dispatches:
        for _ in range(30):
            start_in_us = chance.randrange(0, 40_000, 1700)
            dispatch.starts.add(
                start_in_us=start_in_us, due_at_us=dispatch.sent_at_us + start_in_us
            )
    in_order = sorted((s for each in dispatches for s in each.starts), key=lambda s: s.due_at_us)
    launched, wakes = run(launches_of(dispatches))
    assert [attempt.start for attempt, _ in launched] == in_order
    assert all(at >= each.arrival.read_at_us + each.start.start_in_us for each, at in launched)
    assert wakes < 100
