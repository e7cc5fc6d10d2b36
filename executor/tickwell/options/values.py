"""Reads the simple values of options. Each may also come as text, from a flag or a file."""

import json
import re
from collections.abc import Iterable, Mapping
from datetime import timedelta
from decimal import Decimal
from typing import Any

from tickwell.checks import checked_count, checked_duration, checked_text
from tickwell.errors import InvalidInput
from tickwell.values.durations import Duration, format_duration, parse_duration
from tickwell.values.text import quoted

_LARGEST_COUNT = 2**31 - 1
_WHOLE_NUMBER = re.compile(r"\s*(\d{1,12}|\d{1,3}([,_]\d{3}){1,3})(\.0)?\s*")
_RATE = re.compile(r"(.+?)(?:/| per )\s*(.+)", re.IGNORECASE | re.DOTALL)


def refused(field: str, value: object, fix: str) -> InvalidInput:
    return InvalidInput(f"{field} is {quoted(value)}. {fix}", field=field.partition("'")[0])


def length_us(field: str, value: Duration) -> int:
    if length := checked_duration(field, value):
        return length
    raise refused(field, value, "Give more, or leave it out.")


def count(field: str, value: object) -> int:
    """Its upper limit is for `values.definitions` to say."""
    if isinstance(value, str) and (whole := _WHOLE_NUMBER.fullmatch(value)):
        value = int(whole[1].replace(",", ""))
    try:
        return checked_count(field, value, 1, _LARGEST_COUNT)
    except InvalidInput:
        raise refused(field, value, "Give a whole number, 1 or more.") from None


def listed[T](value: T | Iterable[T]) -> list[T]:
    """The items of a list, the words of a text, or a lone value."""
    if isinstance(value, str):
        return re.findall(r"[^\s,;，、]+", value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)  # Every executor must declare the same thing.
    return list(value) if isinstance(value, Iterable) else [value]


def pairs(field: str, value: object) -> dict[str, str]:
    """From a mapping, or from "name=value" alone, in a list or with commas between."""
    if isinstance(value, Mapping):
        return {checked_text(field, k): checked_text(field, v) for k, v in value.items()}
    found: dict[str, str] = {}
    for pair in value.split(",") if isinstance(value, str) else listed(value):
        name, equals, text = checked_text(field, pair).partition("=")
        if not equals or name.strip() in found:
            raise refused(field, value, "Give each name once, with its value: region=eu.")
        found[name.strip()] = text.strip()
    return found


def exact_json(text: str) -> Any:
    """A job's arguments are read and written as Python values, so each number must survive that."""
    return json.loads(text, parse_float=_exact_float)


def _exact_float(text: str) -> float:
    written, kept = Decimal(text), Decimal(repr(float(text)))
    if written != kept or ("e" not in text.lower() and written.compare_total(kept)):
        raise InvalidInput(
            f"arguments have the number {text}, which would be kept as {float(text)!r}. "
            "Write that; or, for a Decimal parameter, put it in quotes.",
            field="arguments",
        )
    return float(text)


def parse_rate(value: object) -> tuple[int, int]:
    """How many, and in how many microseconds."""
    if isinstance(value, str) and (rate := _RATE.fullmatch(value.strip())):
        starts, per = rate.groups()
        try:
            if not per[-1].isdigit():
                return count("rate", starts), length_us("rate", f"1{per}" if per.isalpha() else per)
        except InvalidInput:
            pass
    raise refused("rate", value, "Give a whole number and a time: '100/s', '10/min' or '5/2h'.")


def format_rate(starts: int, per_us: int) -> str:
    for unit in ("s", "min", "h", "day"):
        if per_us == parse_duration(f"1{unit}"):
            return f"{starts}/{unit}"
    return f"{starts}/{format_duration(per_us)}"


def length_or_none(us: int) -> timedelta | None:
    return timedelta(microseconds=us) if us else None
