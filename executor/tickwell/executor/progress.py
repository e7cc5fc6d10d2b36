"""Tells the leader how far attempts have come, and which of them are stopping.

A handler only sets an attribute of its attempt. The stream looks at those about once a second,
which is all the throttling and all the locking that it takes.
"""

from collections.abc import Iterable

from tickwell.context import Progress
from tickwell.executor.attempt import Attempt
from tickwell.v1.executor_pb2 import Report
from tickwell.values.text import cut

MESSAGE_BYTES = 1000
# So that they fit in a report beside a full batch of results.
MOST_PER_REPORT = 500

type _State = tuple[Progress | None, bool]


class ProgressTeller:
    """One for each stream, so that a new leader is told everything again."""

    def __init__(self) -> None:
        self.news: dict[int, _State] = {}
        self._seen: dict[int, _State] = {}

    def look_at(self, attempts: Iterable[Attempt]) -> None:
        states = {
            each.start.attempt_id: (each.latest_progress, each.stopped_as is not None)
            for each in attempts
            if each.latest_progress or each.stopped_as
        }
        self.news.update(states.items() - self._seen.items())
        self._seen = states

    def tell(self, report: Report) -> None:
        for _ in range(min(len(self.news), MOST_PER_REPORT)):
            attempt_id, (latest, stopping) = self.news.popitem()
            told = report.progress.add(attempt_id=attempt_id).progress
            told.stopping = stopping
            if latest:
                fraction, message = latest
                told.message = cut(message, MESSAGE_BYTES)
                if fraction is not None:
                    told.fraction = fraction
