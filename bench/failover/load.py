"""Runs that fall due at a steady rate, so that a pause in their starts shows an outage."""

import itertools

from bench.stamps import Stamp, StampFile, checked_lateness
from bench.systems.tickwell import submissions
from bench.work import SECOND, Run, evenly_spaced, now
from tickwell import Client

RATE = 50  # A second. Its inverse is the shortest pause that can be seen.
STOCK = 90 * SECOND  # Outlasts any fault, so nothing has to be submitted during one.


class Load:
    def __init__(self, client: Client, stamp_files: list[StampFile]) -> None:
        self._client = client
        self._stamp_files = stamp_files
        self._first_due = now() + SECOND
        self._runs: list[Run] = []

    def top_up(self) -> None:
        numbers = range(len(self._runs), self._count_due(now() + STOCK))
        runs = evenly_spaced(numbers, self._first_due, RATE)
        if runs:
            self._client.submit_many(submissions("on_loop", runs))
            self._runs += runs

    def stamps(self) -> list[Stamp]:
        return [stamp for file in self._stamp_files for stamp in file.read()]

    def count_started(self) -> int:
        return sum(file.count() for file in self._stamp_files)

    def has_caught_up(self, instant: int) -> bool:
        """Whether every run that was due by then has started."""
        due = self._count_due(instant)
        # Counting is cheap, and reading is not.
        return self.count_started() >= due and len(set(self._started_among(due))) >= due

    def longest_pause(self, since: int) -> tuple[int, int]:
        """The two neighbouring starts that are furthest apart, the second being after `since`."""
        starts = sorted(stamp.started for stamp in self.stamps())
        pauses = (pause for pause in itertools.pairwise(starts) if pause[1] > since)
        return max(pauses, key=lambda pause: pause[1] - pause[0])

    def check(self, instant: int) -> None:
        """Raises unless each run that was due by then started exactly once, and not early."""
        due = self._count_due(instant)
        checked_lateness(self._runs[:due], [each for each in self.stamps() if each.number < due])

    def _started_among(self, first: int) -> list[int]:
        return [stamp.number for stamp in self.stamps() if stamp.number < first]

    def _count_due(self, instant: int) -> int:
        return max(0, (instant - self._first_due) * RATE // SECOND + 1)
