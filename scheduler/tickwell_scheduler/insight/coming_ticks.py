"""How many ticks fall in each step of the time ahead. Jobs that tick alike are worked out once."""

import asyncio
import heapq
from collections import Counter
from contextlib import suppress
from functools import cache

from tickwell.v1.types_pb2 import JobDefinition
from tickwell.values.instants import MINUTE, SECOND
from tickwell_scheduler.insight.catalog import Entry
from tickwell_scheduler.jobs.definition import parse
from tickwell_scheduler.jobs.timing import schedule_of
from tickwell_scheduler.schedule import Schedule, ScheduleError
from tickwell_scheduler.schedule.schedules import CronSchedule, FixedRate

MOST_TICKS_WALKED = 100_000
_BETWEEN_PAUSES = 50  # The leader's loop must go on.


class ComingTicks:
    def __init__(self, now: int, steps: range) -> None:
        self.counts = [0] * len(steps)
        self.partial_from = 0
        self.effort = 0  # Jobs and schedules read, and ticks walked.
        self._now, self._steps = now, steps
        self._next: list[tuple[int, int, int, Schedule]] = []  # With a tie-breaker and its jobs.

    async def count(self, jobs: list[Entry]) -> None:
        definition_of = cache(_as_a_rate)
        alike: Counter[tuple[str, int]] = Counter()
        for job in jobs:
            if job.timing:
                is_cron = definition_of(job.timing).schedule.cron
                alike[job.timing, 0 if is_cron else job.scheduled_at] += 1
                await self._pace()
        for (timing, anchor), number in alike.items():
            with suppress(ScheduleError):  # Such a job does not tick.
                schedule = schedule_of(definition_of(timing), anchor)
                if isinstance(schedule, FixedRate):
                    self._add_rate(schedule, number)
                elif schedule:
                    self._push(schedule, number, self._now)
            await self._pace()
        await self._walk()

    def _add_rate(self, rate: FixedRate, jobs: int) -> None:
        steps, first = self._steps, rate.next_after(self._now) or self._steps.stop
        if rate.period >= steps.step:
            for tick in range(first, steps.stop, rate.period):
                self.counts[(tick - steps.start) // steps.step] += jobs
            return
        so_far = 0
        for index, start in enumerate(steps):
            by_its_end = len(range(first, start + steps.step, rate.period))
            self.counts[index] += (by_its_end - so_far) * jobs
            so_far = by_its_end

    async def _walk(self) -> None:
        """In order of time, so that stopping early spoils only the far end."""
        for _ in range(MOST_TICKS_WALKED):
            if not self._next:
                return
            tick, _, jobs, schedule = heapq.heappop(self._next)
            ticks = 1
            if isinstance(schedule, CronSchedule):  # The rest of the minute is in the same step.
                seconds, minute = schedule.cron.seconds, tick - tick % MINUTE
                ticks = sum(minute + second * SECOND >= tick for second in seconds)
                tick = minute + MINUTE - 1
            self.counts[(tick - self._steps.start) // self._steps.step] += ticks * jobs
            with suppress(ScheduleError):
                self._push(schedule, jobs, tick)
            await self._pace()
        self.partial_from = self._next[0][0] if self._next else 0

    def _push(self, schedule: Schedule, jobs: int, after: int) -> None:
        if (tick := schedule.next_after(after)) is not None and tick < self._steps.stop:
            heapq.heappush(self._next, (tick, self.effort, jobs, schedule))

    async def _pace(self) -> None:
        self.effort += 1
        if self.effort % _BETWEEN_PAUSES == 0:
            await asyncio.sleep(0)


def _as_a_rate(timing: str) -> JobDefinition:
    """A fixed delay is counted as if its runs took no time."""
    definition = parse(JobDefinition, timing)  # Not `decode`, whose answer is shared.
    if delay := definition.schedule.fixed_delay_us:
        definition.schedule.every_us = delay
    return definition
