"""Holds the evidence to promises 1 to 5. Pure, and it shares no code with what it checks."""

from typing import NamedTuple

from tests.chaos.case import Case
from tests.chaos.promises import cancels, due_times, repeats, submissions, ticks

PROMISES = {1: submissions, 2: ticks, 3: due_times, 4: repeats, 5: cancels}


class Violation(NamedTuple):
    promise: int
    what: str

    def __str__(self):
        return f"Promise {self.promise}: {self.what}"


def check(evidence):
    case = Case(evidence)
    return [
        Violation(number, what)
        for number, promise in PROMISES.items()
        for what in promise.violations(case)
    ]
