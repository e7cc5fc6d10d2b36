"""Holds the evidence to the promises. Pure, and it shares no code with what it checks."""

from typing import NamedTuple

from tests.chaos.case import Case
from tests.chaos.promises import (
    cancels,
    dependencies,
    due_times,
    fixed_delays,
    kills,
    outbox,
    overlap,
    rates,
    repeats,
    shards,
    submissions,
    ticks,
)

# The numbered promises of docs/guarantees.md, and those that the options of a job make.
PROMISES = {
    1: submissions,
    2: ticks,
    3: due_times,
    4: repeats,
    5: cancels,
    "overlap": overlap,
    "rate": rates,
    "shards": shards,
    "after": dependencies,
    "fixed_delay": fixed_delays,
    "kill": kills,
    "outbox": outbox,
}


class Violation(NamedTuple):
    promise: int | str
    what: str

    def __str__(self):
        return f"Promise {self.promise!r}: {self.what}"


def check(evidence):
    case = Case(evidence)
    return [
        Violation(name, what)
        for name, promise in PROMISES.items()
        for what in promise.violations(case)
    ]
