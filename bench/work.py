"""The work that every system is given. Times are microseconds since 1970, by the wall clock."""

import asyncio
import time
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

SECOND = 1_000_000
MILLISECOND = 1_000
PADDING = "x" * 70  # Brings the arguments to about 100 bytes of JSON.

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class InvalidTrial(Exception):
    """A system did the work wrongly or not at all, so there is no figure to report."""


class Overrun(InvalidTrial):
    """Too little time was allowed for storing the runs."""


class Run(NamedTuple):
    number: int
    due: int

    @property
    def arguments(self) -> dict[str, object]:
        return {"number": self.number, "padding": PADDING}

    @property
    def due_at(self) -> datetime:
        return _EPOCH + timedelta(microseconds=self.due)


def tick_number(second: int, job: int) -> int:
    """The number with which a cron job stamps its tick on that second."""
    return second << 32 | job


def now() -> int:
    return time.time_ns() // 1000


async def sleep_until(instant: int) -> None:
    await asyncio.sleep((instant - now()) / SECOND)


def all_at_once(count: int, due: int) -> list[Run]:
    return [Run(number, due) for number in range(count)]


def evenly_spaced(numbers: range, first_due: int, per_second: int) -> list[Run]:
    """`first_due` is that of number 0, whether or not it is among `numbers`."""
    return [Run(number, first_due + number * SECOND // per_second) for number in numbers]
