"""The one way to make a schedule."""

from datetime import UTC
from functools import lru_cache

from tickwell.values.instants import SECOND
from tickwell.values.limits import FURTHEST_US
from tickwell_scheduler.schedule.bounded import LATEST_BOUND, Bounded, describe_instant
from tickwell_scheduler.schedule.calendars import Calendar
from tickwell_scheduler.schedule.cron_parser import parse_cron
from tickwell_scheduler.schedule.cron_trigger import CronTrigger
from tickwell_scheduler.schedule.errors import Field, ScheduleError, quote
from tickwell_scheduler.schedule.schedules import CACHE_SIZE, CronSchedule, FixedRate, Schedule
from tickwell_scheduler.schedule.words import describe_duration
from tickwell_scheduler.schedule.working_days import WorkingDays
from tickwell_scheduler.schedule.zones import find_zone

SHORTEST_PERIOD = SECOND // 10
LONGEST_PERIOD = FURTHEST_US


def parse_schedule(
    *,
    cron: str,
    every: int,
    zone: str,
    anchor: int,
    start: int = 0,
    end: int = 0,
    calendar: Calendar | None = None,
) -> Schedule:
    """Make a schedule from a cron or from a period, `every`, or raise `ScheduleError`.

    Ticks lie from `start` through `end`; 0 is no bound. A fixed rate ticks first at `start`, or
    without one counts from the second of `anchor`, which is when the schedule was set.
    """
    if start or end or calendar:
        # An anchor that has no effect is left out, so that more jobs share one schedule.
        return _restricted(cron, every, zone, 0 if cron or start else anchor, start, end, calendar)
    if cron and not every:
        return _cron_schedule(cron, zone)
    _check_period(cron, every)
    return FixedRate(every, origin=anchor - anchor % SECOND, zone=_zone_name(zone))


@lru_cache(maxsize=CACHE_SIZE)
def _restricted(
    cron: str, every: int, zone: str, anchor: int, start: int, end: int, calendar: Calendar | None
) -> Schedule:
    unbounded: CronSchedule | FixedRate
    if cron and not every:
        unbounded = _cron_schedule(cron, zone)
    else:
        _check_period(cron, every)
        origin = start - every if start else anchor - anchor % SECOND
        unbounded = FixedRate(every, origin=origin, zone=_zone_name(zone))

    _check_bounds(start, end, unbounded.zone)
    bounded = Bounded(unbounded, start, end)
    if calendar is None:
        return bounded
    if not bounded.zone:
        raise ScheduleError(
            "zone",
            "zone is missing, and a calendar needs one to tell when a day begins; give zone= on "
            'the job or the App, such as zone="Asia/Shanghai" or zone="UTC"',
        )
    return WorkingDays(bounded, calendar)


def _check_period(cron: str, every: int) -> None:
    if cron:
        raise ScheduleError("every", f"every was given beside cron {quote(cron)}; keep only one")
    if not every:
        raise ScheduleError("cron", "cron and every are both empty; give one of them")
    if not SHORTEST_PERIOD <= every <= LONGEST_PERIOD:
        raise ScheduleError(
            "every",
            f"every is {describe_duration(every)}; use a period from 100 milliseconds to 100 years",
        )


def _check_bounds(start: int, end: int, zone: str) -> None:
    bounds: dict[Field, int] = {"start": start, "end": end}
    for field, bound in bounds.items():
        if not 0 <= bound <= LATEST_BOUND:
            raise ScheduleError(
                field,
                f"{field} is {bound:,} microseconds from 1970; use a time in the years 1970 to "
                "9996, or leave it out",
            )
    if 0 < end < start:
        raise ScheduleError(
            "end",
            f"end {describe_instant(end, zone)} is before start {describe_instant(start, zone)}; "
            "give a later end, or leave it out",
        )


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


@lru_cache(maxsize=1024)
def _zone_name(text: str) -> str:
    return find_zone(text).key if text.strip() else ""
