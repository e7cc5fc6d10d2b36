"""How many attempts an executor may be sent beyond its slots. Pure: it is handed the time.

A slot is refilled only after a report and a commit, which take far longer than a brief attempt. So
an executor that is getting through many of those is sent what it should have room for in a moment.
It starts each when a slot falls free, and hands back any that wait long.
"""

import math

from tickwell.values.instants import MILLISECOND

BRIEF = 20 * MILLISECOND
HORIZON = 0.05  # Seconds. It is sent as many as it has lately ended in this time,
FEWEST = 25  # unless that is fewer than this.
SUSPENSION = 1.0  # Seconds.


class Overbooking:
    def __init__(self) -> None:
        self._slots = self._threads = 0.0
        self._noted_at = self._resumes_at = 0.0

    def note(self, durations: list[int], on_threads: int, now: float) -> None:
        """Takes how long some attempts lasted, and how many of them had a thread."""
        long = sum([duration > BRIEF for duration in durations])
        fading = math.exp((self._noted_at - now) / HORIZON)
        self._slots = self._slots * fading + len(durations) - long
        self._threads = self._threads * fading + max(0, min(on_threads, len(durations)) - long)
        self._noted_at = now

    def suspend(self, now: float) -> None:
        """For a job whose runs must not wait. It would never see a slot that is truly free."""
        self._resumes_at = now + SUSPENSION

    def extra(self, now: float) -> tuple[int, int]:
        """Slots and threads."""
        if self._slots < FEWEST or not self._resumes_at <= now < self._noted_at + HORIZON:
            return 0, 0
        return int(self._slots), int(self._threads) if self._threads >= FEWEST else 0
