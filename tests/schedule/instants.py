"""Shorthand for the schedule tests. All times are microseconds."""

from datetime import datetime

from tickwell_scheduler.schedule import parse_schedule

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
YEAR = 365 * DAY


def instant(text):
    return round(datetime.fromisoformat(text).timestamp() * SECOND)


def cron(text, zone="UTC", **options):
    return parse_schedule(cron=text, every=0, zone=zone, anchor=0, **options)


def fixed_rate(every, anchor=0, zone="", **options):
    return parse_schedule(cron="", every=every, zone=zone, anchor=anchor, **options)


def ticks_between(schedule, after, through):
    ticks = []
    while (tick := schedule.next_after(after)) is not None and tick <= through:
        assert tick > after
        ticks.append(after := tick)
    return ticks
