"""How much an executor takes on, and how long it has to finish."""

from dataclasses import dataclass
from typing import Self

from tickwell.checks import checked_count, checked_duration
from tickwell.errors import InvalidInput
from tickwell.values.durations import Duration
from tickwell.values.instants import SECOND

DEFAULT_SLOTS = 100
DEFAULT_THREADS = 10
DEFAULT_DRAIN = "25s"
MOST_SLOTS = 100_000


@dataclass(frozen=True)
class Capacity:
    slots: int
    threads: int
    drain_seconds: float

    @classmethod
    def resolve(cls, slots: int | None, threads: int | None, drain: Duration | None) -> Self:
        if threads is not None:
            checked_count("threads", threads, 1, MOST_SLOTS)
        if slots is None:
            slots = max(DEFAULT_SLOTS, threads or 0)
        checked_count("slots", slots, 1, MOST_SLOTS)
        if threads is None:
            threads = min(DEFAULT_THREADS, slots)
        if threads > slots:
            raise InvalidInput(
                f"threads is {threads}, but each thread needs one of the {slots} slots. "
                "Raise slots, or lower threads.",
                field="threads",
            )
        drain_us = checked_duration("drain", DEFAULT_DRAIN if drain is None else drain)
        return cls(slots, threads, drain_us / SECOND)
