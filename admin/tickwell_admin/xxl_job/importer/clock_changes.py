"""Finds the crons that tick while a zone's clock changes, where Quartz and Tickwell differ."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cache
from itertools import pairwise

from tickwell.client import Client
from tickwell.errors import InvalidInput
from tickwell.options.dates import required_zone
from tickwell_admin.importing.plan import PlannedJob
from tickwell_admin.importing.report import Kind, Remark, Report

_STEP = timedelta(minutes=30)
_DAY = timedelta(days=1)

_DIFFERS = Remark(
    Kind.CHANGED,
    "These may tick in the hour when the zone's clock changes. Quartz dropped a time that is "
    "skipped, and took one that repeats the second time. Now a fixed time ticks as the gap ends, "
    "or the first time round; and a cron with * for its hour or minute ticks both times round.",
)


def report_clock_changes(
    client: Client, jobs: Iterable[PlannedJob], zone: str, report: Report
) -> None:
    if not (changing := changing_hours(required_zone(zone), datetime.now(UTC))):
        return

    @cache
    def meets_a_change(hours: str) -> bool:
        try:
            ticks = client.preview(f"0 0 {hours} * * ?", zone="UTC", count=24)
        except InvalidInput:
            return False  # That is reported when the job is sent.
        return any(tick.hour in changing for tick in ticks)

    for job in jobs:
        if (cron := job.definition.schedule.cron) and meets_a_change(cron.split()[2]):
            report.add(_DIFFERS, job.place)


def changing_hours(zone: tzinfo, start: datetime) -> set[int]:
    """The hours of the day that the clock skips or repeats, wholly or partly, within two years."""
    hours = set()
    days = [start.replace(minute=0, second=0, microsecond=0) + n * _DAY for n in range(731)]
    for day, next_day in pairwise(days):
        before, after = (each.astimezone(zone).utcoffset() for each in (day, next_day))
        if before is not None and after is not None and before != after:
            moment = day
            while moment.astimezone(zone).utcoffset() == before:
                moment += _STEP / 2
            first = moment + min(before, after)
            hours |= {(first + n * _STEP).hour for n in range(abs(after - before) // _STEP)}
    return hours
