"""Checks that several calls share."""

from typing import Protocol

from tickwell.values import limits
from tickwell.values.instants import DAY
from tickwell.values.names import name_problem
from tickwell.values.text import quoted
from tickwell_scheduler.refusal import invalid, refuse_if

DEFAULT_PAGE = 100


class Due(Protocol):
    delay_us: int
    at_us: int


def check_name(field: str, name: str) -> None:
    refuse_if(field, name_problem(field, name))


def asked_time(due: Due, now: int) -> int:
    """The time that was asked for, which may be past."""
    at = due.at_us
    asked = at or now + due.delay_us
    if asked > now + limits.FURTHEST_US:
        field, years = "at" if at else "delay", (asked - now) / (365.25 * DAY)
        raise invalid(field, f"{field} is {years:,.1f} years ahead and the limit is 100.")
    return asked


def page_size(field: str, asked: int, default: int = DEFAULT_PAGE) -> int:
    if not 0 <= asked <= limits.PAGE:
        raise invalid(field, f"{field} is {asked:,}. Use 1 to {limits.PAGE:,}.")
    return asked or default


def cursor_numbers(cursor: str, count: int) -> list[int]:
    """A cursor is whole numbers joined by dots."""
    parts = cursor.split(".")
    if len(parts) != count or not all(p.isascii() and p.isdecimal() and len(p) < 19 for p in parts):
        raise bad_cursor(cursor)
    return [int(part) for part in parts]


def bad_cursor(cursor: str) -> Exception:
    return invalid("cursor", f"cursor {quoted(cursor)} is not one that this call gave.")
