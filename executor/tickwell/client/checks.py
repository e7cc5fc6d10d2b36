"""Checks on what callers pass to a client."""

from collections.abc import Mapping
from datetime import datetime
from typing import TypeVar

from tickwell.errors import InvalidInput
from tickwell.values import limits
from tickwell.values.instants import now_us, to_us
from tickwell.values.names import key_problem
from tickwell.values.text import quoted, storable, suggestion

T = TypeVar("T")


def checked_text(field: str, value: object) -> str:
    if not isinstance(value, str):
        raise InvalidInput(f"{field} is {quoted(value)}. Give it as text.", field=field)
    if not value.isascii() and storable(value) != value.replace("\0", "\\x00"):
        raise InvalidInput(
            f"{field} {quoted(value)} is not valid Unicode. Decode it properly first.", field=field
        )
    return value


def checked_key(key: object) -> str:
    text = checked_text("key", key)
    if problem := key_problem(text):
        raise InvalidInput(problem, field="key")
    return text


def checked_instant(field: str, moment: object) -> int:
    if not isinstance(moment, datetime):
        raise InvalidInput(
            f"{field} is {quoted(moment)}. Give a datetime that has a zone.", field=field
        )
    try:
        instant = to_us(moment)
    except TypeError:
        raise InvalidInput(
            f"{field} {moment.isoformat()} has no zone, so it could mean many instants. "
            "Give it a tzinfo, as in datetime.now(UTC).",
            field=field,
        ) from None
    if instant > now_us() + limits.FURTHEST_US:
        raise InvalidInput(
            f"{field} {moment.isoformat()} is over 100 years ahead. Check the year.", field=field
        )
    return instant


def checked_choice(field: str, value: object, choices: Mapping[str, T]) -> T:
    word = value.strip().lower() if isinstance(value, str) else ""
    if word not in choices:
        fix = suggestion(word, choices) or f" Use one of {', '.join(map(repr, choices))}."
        raise InvalidInput(f"{field} is {quoted(value)}.{fix}", field=field)
    return choices[word]
