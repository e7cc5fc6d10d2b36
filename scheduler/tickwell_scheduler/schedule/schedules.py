"""The two kinds of schedule."""

from datetime import UTC, timedelta
from functools import lru_cache
from typing import Protocol

from apscheduler.triggers.interval import IntervalTrigger

from tickwell.values.instants import EPOCH, MICROSECOND, SECOND
from tickwell_scheduler.schedule.cron import Cron
from tickwell_scheduler.schedule.cron_trigger import END_OF_TIME, CronTrigger
from tickwell_scheduler.schedule.words import describe_cron, describe_period

CACHE_SIZE = 16_384


class Schedule(Protocol):
    """A sequence of ticks. Immutable, and shared between jobs."""

    @property
    def zone(self) -> str:
        """The zone's proper name, or "" if none was given."""

    def next_after(self, moment: int) -> int | None:
        """The first tick strictly after `moment`, or None when the schedule has finished."""

    def describe(self) -> str:
        """The schedule in English, with its zone if that matters."""


class CronSchedule:
    __slots__ = ("_trigger", "zone")

    def __init__(self, trigger: CronTrigger, zone: str) -> None:
        self._trigger = trigger
        self.zone = zone

    @property
    def cron(self) -> Cron:
        return self._trigger.cron

    def next_after(self, moment: int) -> int | None:
        return _tick_after_second(self._trigger, moment // SECOND)

    def describe(self) -> str:
        words = describe_cron(self.cron)
        return f"{words} ({self.zone})" if self.cron.depends_on_zone else words


class FixedRate:
    __slots__ = ("origin", "period", "zone")

    def __init__(self, period: int, *, origin: int, zone: str) -> None:
        self.period = period
        self.origin = origin
        self.zone = zone

    def next_after(self, moment: int) -> int | None:
        period, elapsed = self.period, max(moment - self.origin, 0)
        if moment + period >= END_OF_TIME * SECOND:
            return None
        # The trigger goes through floats, which lose microseconds as they grow. So ask it only
        # about the current period, which a float holds exactly.
        within_period = elapsed % period
        fire_time = _interval_trigger(period).get_next_fire_time(
            None, EPOCH + timedelta(0, 0, within_period + 1)
        )
        period_end: int = (fire_time - EPOCH) // MICROSECOND
        return self.origin + elapsed - within_period + period_end

    def describe(self) -> str:
        return describe_period(self.period)


@lru_cache(maxsize=CACHE_SIZE)  # Jobs that share a cron all ask the same question at once.
def _tick_after_second(trigger: CronTrigger, second: int) -> int | None:
    tick = trigger.first_tick_from(second + 1)
    return None if tick is None else tick * SECOND


@lru_cache(maxsize=1024)  # Counting from the epoch lets jobs with different anchors share one.
def _interval_trigger(period: int) -> IntervalTrigger:
    return IntervalTrigger(seconds=period / SECOND, start_date=EPOCH, timezone=UTC)
