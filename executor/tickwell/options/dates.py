"""Reads the dates, times and zones that options take."""

import difflib
import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import cache
from itertools import groupby
from zoneinfo import ZoneInfo, available_timezones

from tickwell.checks import checked_instant, checked_text
from tickwell.errors import InvalidInput
from tickwell.options.values import listed, refused
from tickwell.values.definitions import MOST_DAYS
from tickwell.values.instants import to_us
from tickwell.values.text import quoted, storable, suggestion

_DAY = re.compile(r"(\d{4})\s*[-/.年]\s*(\d\d?)\s*[-/.月]\s*(\d\d?)日?|(\d{4})(\d\d)(\d\d)")


def day(field: str, value: object) -> date:
    if isinstance(value, date) and not isinstance(value, datetime):
        return value
    if isinstance(value, str) and (written := _DAY.fullmatch(value.strip())):
        try:
            return date(*(int(part) for part in written.groups() if part))
        except ValueError as error:
            raise refused(field, value, f"There is no such date: {error}.") from None
    raise refused(field, value, "Give a date with the year first and no time, as in 2030-01-31.")


def days(field: str, value: object) -> tuple[date, ...]:
    """In order, from dates and from ranges such as 2030-10-01..2030-10-07."""
    found = set()
    for each in listed(value):
        ends = each.split("..", 1) if isinstance(each, str) else [each]
        first, last = day(field, ends[0]), day(field, ends[-1])
        if not 0 <= (last - first).days < MOST_DAYS:
            raise refused(field, each, f"Give the earlier date first, and {MOST_DAYS:,} at most.")
        found |= {first + timedelta(days=n) for n in range((last - first).days + 1)}
    return tuple(sorted(found))


def date_ranges(dates: Iterable[date]) -> list[str]:
    """What `days` reads back, with three or more days in a row as a range."""
    texts = []
    for _, row in groupby(enumerate(sorted(dates)), lambda each: each[1].toordinal() - each[0]):
        stretch = [each.isoformat() for _, each in row]
        texts += [f"{stretch[0]}..{stretch[-1]}"] if len(stretch) > 2 else stretch
    return texts


def bound_us(field: str, value: object, zone: str) -> int:
    """A schedule's start or end. A date includes the whole of that day. Text may name its zone."""
    if isinstance(value, datetime):
        return checked_instant(field, value) or 1  # On the wire, zero means no bound.
    text = value.isoformat() if isinstance(value, date) else checked_text(field, value).strip()
    if named := re.fullmatch(r"(.*\d) +([A-Za-z][\w/+-]+)", text):
        text, zone = named.groups()
    if _DAY.fullmatch(text):
        moment = datetime.combine(day(field, text), time.max if field == "end" else time.min)
    else:
        try:
            moment = datetime.fromisoformat(text.upper().replace("/", "-"))
        except ValueError:
            fix = "Give a date or a time, such as 2030-01-31 or 2030-01-31T09:00+08:00."
            raise refused(field, value, fix) from None
    if moment.tzinfo is None:
        if not zone:
            fix = f"Neither it nor the job has a zone. Add one, as in {quoted(text + ' UTC')}."
            raise refused(field, str(value), fix)
        moment = moment.replace(tzinfo=required_zone(zone))
    return to_us(moment) or 1


def bound_text(field: str, moment: datetime, zone: str) -> str:
    """What `bound_us` reads back: a bare date where that says the same."""
    local = moment.astimezone(zone_or_utc(zone))
    if known_zone(zone) and bound_us(field, local.date(), zone) == to_us(moment):
        return local.date().isoformat()
    return local.isoformat().replace("+00:00", "Z")


@cache
def known_zone(name: str | None) -> tzinfo | None:
    """None if this machine does not know it. The node has a zone database; a slim image may not."""
    if not name or len(name) > 100:  # `ZoneInfo` would go as deep as it has slashes.
        return None
    if name.upper() in ("Z", "UTC"):
        return UTC
    try:
        return ZoneInfo(name)
    except ValueError, LookupError, OSError:
        typed = "_".join(name.lower().split())
        return next((ZoneInfo(key) for key in available_timezones() if key.lower() == typed), None)


def zone_or_utc(name: str | None) -> tzinfo:
    return known_zone(name) or UTC


def required_zone(name: str) -> tzinfo:
    if zone := known_zone(name):
        return zone
    fix = suggestion(name, available_timezones()) or " Use a name such as Asia/Shanghai, or +08:00."
    raise InvalidInput(f"{quoted(name)} is not a zone.{fix}", field="zone")


def refuse_misspelt_zone(name: str) -> None:
    """Only a near miss: this machine's list may be older or shorter than the node's."""
    if name and not known_zone(name.replace(" /", "/").replace("/ ", "/")):
        for nearest in difflib.get_close_matches(name, available_timezones(), n=1, cutoff=0.9):
            raise refused("zone", name, f"Did you mean {nearest!r}?")


def zone_name(zone: object) -> str:
    if zone is None:
        return ""
    name = zone.key if isinstance(zone, ZoneInfo) else zone
    if not name or not isinstance(name, str):
        raise refused("zone", zone, "Give an IANA name such as 'Asia/Shanghai' or 'UTC'.")
    return storable(name.strip())
