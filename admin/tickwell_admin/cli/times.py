"""Times as people type them, and as the commands show them: always with their zone."""

from datetime import UTC, datetime, timedelta

import click

from tickwell.options.dates import required_zone
from tickwell.values.durations import format_duration
from tickwell.values.instants import DAY, HOUR, MICROSECOND, MINUTE, SECOND
from tickwell.values.text import quoted
from tickwell_admin.relative_times import from_now_us

_EXAMPLES = "'2030-01-31 09:00 Asia/Shanghai', 2030-01-31T01:00Z, 'in 2h' or '3d ago'"


def instant(_context: click.Context, _flag: click.Parameter, text: str | None) -> datetime | None:
    """A click callback that reads a time."""
    try:
        return None if text is None else parse_instant(text)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def bound(context: click.Context, flag: click.Parameter, text: str | None) -> datetime | str | None:
    """A click callback for an end of a range. Any but a relative time is read in the job's zone."""
    if not {"now", "in", "ago"} & set((text or "").lower().split()):
        return text
    moment = instant(context, flag, text)
    return moment and moment.replace(microsecond=0)


def parse_instant(text: str, default_zone: str | None = None) -> datetime:
    """Raises ValueError, with a message that quotes the text."""
    if (ahead_us := from_now_us(text)) is not None:
        return datetime.now(UTC) + ahead_us * MICROSECOND
    words = text.split()
    named_zone = words.pop() if len(words) > 1 and words[-1][0].isalpha() else None
    try:
        moment = datetime.fromisoformat(" ".join(words).upper().replace("/", "-"))
    except ValueError:
        raise ValueError(f"{quoted(text)} is not a time. Write {_EXAMPLES}.") from None
    if moment.tzinfo:
        if named_zone:
            raise ValueError(f"{quoted(text)} has both an offset and a zone. Keep one.")
        return moment
    if not (zone := named_zone or default_zone):
        raise ValueError(f"{quoted(text)} has no zone. Add one, as in {quoted(text + ' UTC')}.")
    return moment.replace(tzinfo=required_zone(zone))


def shown(moment: datetime | None) -> str | None:
    """In this machine's zone, which TZ can change."""
    return f"{moment.astimezone():%Y-%m-%d %H:%M:%S %Z}" if moment else None


def shown_with_distance(moment: datetime | None) -> str | None:
    return f"{shown(moment)} ({distance(moment)})" if moment else None


def shown_as_tick(moment: datetime) -> str:
    """In its own zone, with the weekday, which is what a wrong cron most often gets wrong."""
    name = str(moment.tzinfo)
    offset = "" if name == "UTC" else f" {moment:%z}"
    return f"{moment:%a %Y-%m-%d %H:%M:%S}{offset} {name}"


def distance(moment: datetime) -> str:
    gap = (moment - datetime.now(UTC)) // MICROSECOND
    if abs(gap) < SECOND // 2:
        return "now"
    return f"in {_roughly(gap)}" if gap > 0 else f"{_roughly(-gap)} ago"


def length(span: timedelta | None) -> str | None:
    return None if span is None else format_duration(span // MICROSECOND)


def took(start: datetime | None, end: datetime | None) -> str | None:
    return _roughly((end - start) // MICROSECOND) if start and end else None


def _roughly(us: int) -> str:
    """To about two units, such as 3d4h or 29m58s."""
    steps = ((30 * DAY, DAY), (DAY, HOUR), (HOUR, MINUTE), (SECOND // 2, SECOND), (10_000, 1000))
    step = next((step for above, step in steps if us >= above), 100)
    return format_duration(round(us / step) * step)
