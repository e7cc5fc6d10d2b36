"""The two kinds of schedule, and the one way to make them."""

from datetime import UTC, timedelta
from functools import lru_cache
from typing import Protocol

from apscheduler.triggers.interval import IntervalTrigger

from tickwell_scheduler.schedule.cron_parser import parse_cron
from tickwell_scheduler.schedule.cron_trigger import END_OF_TIME, EPOCH, CronTrigger
from tickwell_scheduler.schedule.errors import ScheduleError, quote
from tickwell_scheduler.schedule.words import describe_cron, describe_duration, describe_period
from tickwell_scheduler.schedule.zones import find_zone

SECOND = 1_000_000
SHORTEST_PERIOD = SECOND // 10
LONGEST_PERIOD = 36_525 * 86_400 * SECOND  # 100 years
CACHE_SIZE = 16_384

_MICROSECOND = timedelta(microseconds=1)


class Schedule(Protocol):
    """A sequence of ticks. Immutable, and shared between jobs."""

    @property
    def zone(self) -> str:
        """The zone's proper name, or "" if none was given."""

    def next_after(self, moment: int) -> int | None:
        """The first tick strictly after `moment`, or None when the schedule has finished."""

    def describe(self) -> str:
        """The schedule in English, with its zone if that matters."""


def parse_schedule(*, cron: str, every: int, zone: str, anchor: int) -> Schedule:
    """Make a schedule from a cron or from a period, `every`, or raise `ScheduleError`.

    `anchor` is when the schedule was set. A fixed rate counts from that second.
    """
    if cron and every:
        raise ScheduleError("every", f"every was given beside cron {quote(cron)}; keep only one")
    if cron:
        return _cron_schedule(cron, zone)
    if not every:
        raise ScheduleError("cron", "cron and every are both empty; give one of them")
    if not SHORTEST_PERIOD <= every <= LONGEST_PERIOD:
        raise ScheduleError(
            "every",
            f"every is {describe_duration(every)}; use a period from 100 milliseconds to 100 years",
        )
    return FixedRate(every, origin=anchor - anchor % SECOND, zone=_zone_name(zone))


class CronSchedule:
    __slots__ = ("_trigger", "zone")

    def __init__(self, trigger: CronTrigger, zone: str) -> None:
        self._trigger = trigger
        self.zone = zone

    def next_after(self, moment: int) -> int | None:
        return _tick_after_second(self._trigger, moment // SECOND)

    def describe(self) -> str:
        cron = self._trigger.cron
        words = describe_cron(cron)
        return f"{words} ({self.zone})" if cron.depends_on_zone else words


class FixedRate:
    __slots__ = ("_origin", "_period", "zone")

    def __init__(self, period: int, *, origin: int, zone: str) -> None:
        self._period = period
        self._origin = origin
        self.zone = zone

    def next_after(self, moment: int) -> int | None:
        period, elapsed = self._period, max(moment - self._origin, 0)
        if moment + period >= END_OF_TIME * SECOND:
            return None
        # The trigger goes through floats, which lose microseconds as they grow. So ask it only
        # about the current period, which a float holds exactly.
        within_period = elapsed % period
        fire_time = _interval_trigger(period).get_next_fire_time(
            None, EPOCH + timedelta(0, 0, within_period + 1)
        )
        period_end: int = (fire_time - EPOCH) // _MICROSECOND
        return self._origin + elapsed - within_period + period_end

    def describe(self) -> str:
        return describe_period(self._period)


@lru_cache(maxsize=CACHE_SIZE)
def _cron_schedule(text: str, zone_text: str) -> CronSchedule:
    cron = parse_cron(text)
    if zone := _zone_name(zone_text):
        return CronSchedule(CronTrigger(cron, find_zone(zone)), zone)
    if cron.depends_on_zone:
        raise ScheduleError(
            "zone",
            f"zone is missing, and cron {quote(text)} ticks at different times in different "
            'zones; give zone= on the job or the App, such as zone="Asia/Shanghai" or zone="UTC"',
        )
    return CronSchedule(CronTrigger(cron, UTC), "")


@lru_cache(maxsize=CACHE_SIZE)  # Jobs that share a cron all ask the same question at once.
def _tick_after_second(trigger: CronTrigger, second: int) -> int | None:
    tick = trigger.first_tick_from(second + 1)
    return None if tick is None else tick * SECOND


@lru_cache(maxsize=1024)
def _zone_name(text: str) -> str:
    return find_zone(text).key if text.strip() else ""


@lru_cache(maxsize=1024)  # Counting from the epoch lets jobs with different anchors share one.
def _interval_trigger(period: int) -> IntervalTrigger:
    return IntervalTrigger(seconds=period / SECOND, start_date=EPOCH, timezone=UTC)
