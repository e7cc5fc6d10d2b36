"""Times in the viewer's zone and language. Every instant that is shown names its zone."""

import re
import time
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from flask import g
from markupsafe import Markup

from tickwell.errors import InvalidInput
from tickwell.options.dates import bound_us
from tickwell.values.instants import DAY, HOUR, MILLISECOND, MINUTE, SECOND, from_us
from tickwell_admin.console.cookies import read_cookie
from tickwell_admin.console.i18n import N_, _
from tickwell_admin.relative_times import from_now_us

NOTHING = Markup('<span class="muted">–</span>')
WEEKDAYS = (N_("Mon"), N_("Tue"), N_("Wed"), N_("Thu"), N_("Fri"), N_("Sat"), N_("Sun"))
_UNITS = ((DAY, N_("%(n)sd")), (HOUR, N_("%(n)sh")), (MINUTE, N_("%(n)sm")), (SECOND, N_("%(n)ss")))

_LENGTH = re.compile(r"([\d.]+ *[A-Za-z]+ *)+")

zone_names = cache(available_timezones)


def now_us() -> int:
    """The same all through a request, so that a page agrees with itself."""
    return int(g.setdefault("now_us", time.time_ns() // 1000))


def zone() -> tzinfo:
    """The one that the viewer chose, or else their browser's."""
    if "zone" not in g:
        names = (read_cookie("zone"), read_cookie("browser_zone"))
        g.zone = next((ZoneInfo(name) for name in names if name in zone_names()), UTC)
    current: tzinfo = g.zone
    return current


def local(us: int) -> datetime:
    return from_us(us).astimezone(zone())


def offset_name(moment: datetime) -> str:
    """Such as UTC+8. An abbreviation would not do: CST is in both Chicago and Shanghai."""
    minutes = (moment.utcoffset() or timedelta()) // timedelta(minutes=1)
    hours, rest = divmod(abs(minutes), 60)
    offset = f"{'-' if minutes < 0 else '+'}{hours}{f':{rest:02}' if rest else ''}"
    return f"UTC{offset if minutes else ''}"


def moment_text(us: int, in_zone: tzinfo | None = None) -> str:
    moment = from_us(us).astimezone(in_zone or zone())
    return f"{moment:%Y-%m-%d %H:%M:%S} {offset_name(moment)}"


def moment(us: int) -> Markup:
    """The date and time, with how long ago that is on hover."""
    return _time(us, moment_text(us), distance(us)) if us else NOTHING


def ago(us: int) -> Markup:
    """How long ago or how soon, with the date and time on hover."""
    return _time(us, distance(us), moment_text(us)) if us else NOTHING


def distance(us: int) -> str:
    gap = us - now_us()
    if abs(gap) < SECOND:
        return _("just now")
    size, words = next(unit for unit in _UNITS if abs(gap) >= unit[0])
    # What is to come is planned around, so it gets a second unit.
    rough = duration(gap // SECOND * SECOND) if gap > 0 else _(words, n=-gap // size)
    return _("in %(time)s", time=rough) if gap > 0 else _("%(time)s ago", time=rough)


def duration(us: float) -> str:
    """To about two units, such as 3d 4h, 2.5s or 12ms."""
    us = max(round(us), 0)
    if 0 < us < SECOND - MILLISECOND // 2:
        milliseconds = f"{us / MILLISECOND:.{2 if us < 10 * MILLISECOND else 3}g}"
        return _("%(n)sms", n=milliseconds)
    if us < 10 * SECOND:
        seconds = f"{us / SECOND:.2g}"
        return _("%(n)ss", n=seconds)
    parts = []
    for size, words in [unit for unit in _UNITS if us >= unit[0]][:2]:
        count, us = divmod(us, size)
        parts += [_(words, n=count)] if count else []
    return " ".join(parts)


def exact_duration(us: int) -> str:
    """For a setting, which must not be rounded."""
    parts = []
    for size, words in _UNITS[:-1]:
        count, us = divmod(us, size)
        parts += [_(words, n=count)] if count else []
    seconds = f"{us / SECOND:f}".rstrip("0").rstrip(".")
    return " ".join([*parts, _("%(n)ss", n=seconds)] if us or not parts else parts)


def tick(us: int, in_zone: tzinfo | None = None) -> str:
    """With its weekday, which is what a wrong cron most often gets wrong."""
    weekday = WEEKDAYS[from_us(us).astimezone(in_zone or zone()).weekday()]
    return f"{_(weekday)} {moment_text(us, in_zone)}"


def typed(us: int) -> str:
    """For a form's field. `parse_time` reads it back."""
    return f"{local(us):%Y-%m-%d %H:%M:%S}" if us else ""


def parse_time(field: str, text: str) -> int:
    """Reads "now", "in 2h", "3d ago", or a date or time. Without a zone, it is in the viewer's."""
    text = text.strip()
    try:
        if (ahead_us := from_now_us(text)) is not None:
            return now_us() + ahead_us
        instant = bound_us(field, _with_offset(text), str(zone()))
        local(instant)  # Year 1 and year 9999 may not fit in the zone.
        return instant
    except ValueError, OverflowError:
        message = _("This is not a time. Write 2030-01-31 09:00, “in 2h” or “3d ago”.")
        raise InvalidInput(message, field=field) from None


def parse_due(field: str, text: str) -> int:
    """As `parse_time`, and a bare "30m" is that long from now."""
    return parse_time(field, f"in {text}" if _LENGTH.fullmatch(text.strip()) else text)


def _with_offset(text: str) -> str:
    """Reads back `moment_text`, so that a time can be pasted from a page."""
    head, named, offset = text.partition(" UTC")
    if not (named and offset):
        return text
    hours, _colon, minutes = offset[1:].partition(":")
    return f"{head}{offset[0]}{int(hours):02}:{int(minutes or 0):02}"


def _time(us: int, text: str, title: str) -> Markup:
    # None of these holds text from users.
    return Markup(f'<time datetime="{from_us(us).isoformat()}" title="{title}">{text}</time>')
