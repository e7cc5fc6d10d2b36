"""Reads the parts of a definition that say when a job ticks."""

from datetime import date
from typing import Literal

from tickwell.v1 import types_pb2 as pb
from tickwell.values.durations import format_duration
from tickwell.values.text import quoted
from tickwell_scheduler.refusal import invalid
from tickwell_scheduler.schedule import (
    DEFAULT_MISFIRE,
    Calendar,
    Misfire,
    Schedule,
    ScheduleError,
    first_stop,
    parse_schedule,
)


def timing(definition: pb.JobDefinition) -> tuple[object, ...]:
    """Two definitions with the same timing have the same ticks."""
    schedule, calendar = definition.schedule, definition.calendar
    bounds = (definition.start_at_us, definition.end_at_us)
    return schedule.SerializeToString(), *bounds, calendar.SerializeToString()


def schedule_of(definition: pb.JobDefinition, anchor: int) -> Schedule | None:
    """`anchor` is when the schedule was set, or with a fixed delay when the last run ended.

    Raises `ScheduleError` if it cannot be evaluated.
    """
    if not definition.HasField("schedule"):
        return None
    given, start, end = definition.schedule, definition.start_at_us, definition.end_at_us
    if delay := given.fixed_delay_us:
        # Only the first tick of this counts. The next is counted from the end of that one's run.
        start = max(start, anchor + delay)
        if end and start > end:
            return None
    return parse_schedule(
        cron=given.cron,
        every=given.every_us or delay,
        zone=given.zone,
        anchor=anchor,
        start=start,
        end=end,
        calendar=calendar_of(definition.calendar) if definition.HasField("calendar") else None,
    )


def checked_schedule(definition: pb.JobDefinition, anchor: int) -> Schedule | None:
    try:
        return schedule_of(definition, anchor)
    except ScheduleError as error:
        if definition.schedule.fixed_delay_us and error.field == "every":
            raise invalid("fixed_delay", str(error).replace("every", "fixed_delay", 1)) from None
        raise invalid(error.field, str(error)) from None


def next_stop(definition: pb.JobDefinition, anchor: int, after: int) -> int | None:
    """The first moment after this one at which the ticker has something to do."""
    if (schedule := schedule_of(definition, anchor)) is None:
        return None
    if definition.schedule.fixed_delay_us:
        return schedule.next_after(min(anchor, after))
    return first_stop(schedule, after)


def words_for(definition: pb.JobDefinition, schedule: Schedule | None) -> str:
    if delay := definition.schedule.fixed_delay_us:
        return f"{format_duration(delay)} after each run ends"
    return schedule.describe() if schedule else ""


def calendar_of(given: pb.Calendar) -> Calendar:
    """A name without days is a country's code."""
    days = given.days
    return Calendar(
        country=days.country if given.HasField("days") else given.name,
        days_off=frozenset(map(_day, days.days_off)),
        working_days=frozenset(map(_day, days.working_days)),
        on_day_off=_ON_DAY_OFF.get(given.on_day_off, "skip"),
        name=given.name if given.HasField("days") else "",
    )


def misfire_of(definition: pb.JobDefinition) -> Misfire:
    given = definition.misfire
    policy = _MISFIRE.get(given.policy, "once")
    return Misfire(
        policy, given.grace_us or DEFAULT_MISFIRE.grace, given.cap or DEFAULT_MISFIRE.cap
    )


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise ScheduleError("calendar", f"{quoted(text)} is not a date; write YYYY-MM-DD") from None


_ON_DAY_OFF: dict[int, Literal["skip", "next", "previous"]] = {
    pb.ON_DAY_OFF_NEXT: "next",
    pb.ON_DAY_OFF_PREVIOUS: "previous",
}
_MISFIRE: dict[int, Literal["once", "skip", "all"]] = {
    pb.MISFIRE_POLICY_SKIP: "skip",
    pb.MISFIRE_POLICY_ALL: "all",
}
