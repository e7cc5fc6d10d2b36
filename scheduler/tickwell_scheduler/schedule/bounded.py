"""A schedule with a start, an end, or both."""

from datetime import UTC

from tickwell.values.instants import DAY, SECOND
from tickwell_scheduler.schedule.cron_trigger import END_OF_TIME
from tickwell_scheduler.schedule.local_days import reading_at
from tickwell_scheduler.schedule.schedules import CronSchedule, FixedRate
from tickwell_scheduler.schedule.zones import find_zone

# Leaves room for a calendar to look a year past any tick.
LATEST_BOUND = END_OF_TIME * SECOND - 730 * DAY


class Bounded:
    """The ticks of `unbounded` from `start` through `end`. Either may be given as 0, for none."""

    __slots__ = ("end", "start", "unbounded", "zone")

    def __init__(self, unbounded: CronSchedule | FixedRate, start: int, end: int) -> None:
        self.unbounded = unbounded
        self.start = start
        self.end = end or LATEST_BOUND
        self.zone = unbounded.zone

    def next_after(self, moment: int) -> int | None:
        tick = self.unbounded.next_after(max(moment, self.start - 1))
        return tick if tick is not None and tick <= self.end else None

    def describe(self) -> str:
        words = self.unbounded.describe()
        if self.start:
            words += f", from {describe_instant(self.start, self.zone)}"
        if self.end < LATEST_BOUND:
            words += f"{'' if self.start else ','} through {describe_instant(self.end, self.zone)}"
        return words


def describe_instant(instant: int, zone: str) -> str:
    reading = reading_at(find_zone(zone) if zone else UTC, instant).replace(tzinfo=None)
    precision = "auto" if reading.second or reading.microsecond else "minutes"
    return f"{reading.isoformat(' ', precision)} {zone or 'UTC'}"
