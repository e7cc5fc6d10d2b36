"""Lengths of time, as people type them."""

import re
from datetime import timedelta
from decimal import Decimal
from functools import lru_cache

from tickwell.values import limits
from tickwell.values.instants import DAY, HOUR, MICROSECOND, MILLISECOND, MINUTE, SECOND
from tickwell.values.text import quoted

type Duration = timedelta | int | float | str
"""A `timedelta`, a number of seconds, or text such as "1h30m"."""

_UNITS = {
    spelling: length
    for length, spellings in (
        (1, "us µs μs microsecond microseconds"),
        (MILLISECOND, "ms msec msecs milli millis millisecond milliseconds"),
        (SECOND, "s sec secs second seconds"),
        (MINUTE, "m min mins minute minutes"),
        (HOUR, "h hr hrs hour hours"),
        (DAY, "d day days"),
        (7 * DAY, "w wk wks week weeks"),
    )
    for spelling in spellings.split()
}
_CALENDAR_UNITS = {"mo", "mon", "mos", "month", "months", "y", "yr", "yrs", "year", "years"}
_SHOWN_UNITS = (("d", DAY), ("h", HOUR), ("m", MINUTE))

_NUMBER = r"(?:\d{1,30}(?:\.\d{0,30})?|\.\d{1,30})"
_BARE_NUMBER = re.compile(_NUMBER)
_PART = re.compile(rf"({_NUMBER})\s*([^\W\d_]+)(?:[\s,]+(?:and\s+)?)?")
_FIX = "Give seconds, a timedelta, or text such as '90s', '1h30m' or '2 days'."


def parse_duration(value: Duration) -> int:
    """A duration in microseconds, from zero to 100 years.

    Raises ValueError, with a message that starts with the value and ends with the fix.
    """
    length: float
    if isinstance(value, str):
        length = _parse_text(value)
    elif isinstance(value, timedelta):
        length = value // MICROSECOND
    elif isinstance(value, int | float) and not isinstance(value, bool) and value == value:
        length = value * SECOND
    else:
        raise ValueError(f"{quoted(value)} is not a duration. {_FIX}")
    if length < 0:
        raise ValueError(f"{quoted(value)} is negative. Give zero or more.")
    if length > limits.FURTHEST_US:
        raise ValueError(f"{quoted(value)} is over 100 years. Is it in the unit you meant?")
    return round(length)


def format_duration(us: int) -> str:
    """Exact, short text that `parse_duration` reads back, such as "1h30m" or "2.5s"."""
    if us < 0:
        return "-" + format_duration(-us)
    if 0 < us < SECOND:
        return f"{Decimal(us) / MILLISECOND}ms"
    text = ""
    for unit, length in _SHOWN_UNITS:
        count, us = divmod(us, length)
        if count:
            text += f"{count}{unit}"
    return f"{text}{Decimal(us) / SECOND}s" if us or not text else text


@lru_cache(maxsize=1024)  # A program tends to submit the same few delays again and again.
def _parse_text(value: str) -> int:
    text = value.strip()
    sign = -1 if text.startswith("-") else 1
    if text.startswith(("+", "-")):
        text = text[1:]
    if _BARE_NUMBER.fullmatch(text):
        return sign * round(Decimal(text) * SECOND)
    total = Decimal(0)
    position = 0
    while part := _PART.match(text, position):
        total += Decimal(part[1]) * _unit_length(part[2], value, alone=part[0] == text)
        position = part.end()
    if not text or position < len(text):
        raise ValueError(f"{quoted(value)} is not a duration. {_FIX}")
    return sign * round(total)


def _unit_length(unit: str, value: str, *, alone: bool) -> int:
    if unit == "M" and alone:
        raise ValueError(
            f"{quoted(value)} could mean minutes or months. Write 'm' for minutes, or count days."
        )
    if unit.lower() in _CALENDAR_UNITS:
        raise ValueError(
            f"{quoted(value)} has no fixed length, as months and years vary. "
            "Count days, as in '30d'."
        )
    if unit.lower() not in _UNITS:
        raise ValueError(
            f"{quoted(value)} has the unknown unit {quoted(unit)}. Use ms, s, m, h, d or w."
        )
    return _UNITS[unit.lower()]
