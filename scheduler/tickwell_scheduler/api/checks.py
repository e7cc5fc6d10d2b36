"""Checks that several calls share."""

import re
from typing import Protocol

from tickwell.values import limits
from tickwell.values.instants import DAY
from tickwell.values.names import name_problem
from tickwell.values.text import quoted
from tickwell_scheduler.api.grants import Access
from tickwell_scheduler.refusal import invalid, refuse_if
from tickwell_scheduler.store.jobs import Reach

DEFAULT_PAGE = 100
_EMAIL = re.compile(r"[\w.!#$%&'*+/=?^`{|}~-]{1,64}@[\w.-]{1,189}")


class Due(Protocol):
    delay_us: int
    at_us: int


def check_name(field: str, name: str) -> None:
    refuse_if(field, name_problem(field, name))


def check_email(field: str, email: str) -> None:
    if not _EMAIL.fullmatch(email):
        raise invalid(field, f"{quoted(email)} is not an e-mail address such as ops@example.com.")


def app_reach(access: Access, app: str) -> Reach:
    """What may be viewed: in one app, or in all if none is named."""
    if app:
        check_name("app", app)
    return access.reach("view", app)


def asked_time(due: Due, now: int) -> int:
    """The time that was asked for, which may be past."""
    at = due.at_us
    asked = at or now + due.delay_us
    if asked > now + limits.FURTHEST_US:
        field, years = "at" if at else "delay", (asked - now) / (365.25 * DAY)
        raise invalid(field, f"{field} is {years:,.1f} years ahead and the limit is 100.")
    return asked


def page_size(field: str, asked: int, default: int = DEFAULT_PAGE, most: int = limits.PAGE) -> int:
    if not 0 <= asked <= most:
        raise invalid(field, f"{field} is {asked:,}. Use 1 to {most:,}.")
    return asked or default


def cursor_numbers(cursor: str, count: int) -> list[int]:
    """A cursor is whole numbers joined by dots."""
    parts = cursor.split(".")
    if len(parts) != count or not all(p.isascii() and p.isdecimal() and len(p) < 19 for p in parts):
        raise bad_cursor(cursor)
    return [int(part) for part in parts]


def run_cursor(cursor: str) -> int | None:
    return cursor_numbers(cursor, 1)[0] if cursor else None


def job_cursor(cursor: str) -> tuple[str, str]:
    """The app and the name of the job after which a page starts."""
    app, _, name = cursor.partition(":")
    if cursor and (name_problem("app", app) or name_problem("job", name)):
        raise bad_cursor(cursor)
    return app, name


def bad_cursor(cursor: str) -> Exception:
    return invalid("cursor", f"cursor {quoted(cursor)} is not one that this call gave.")
