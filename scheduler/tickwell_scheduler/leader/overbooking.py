"""How many attempts an executor may be sent beyond its slots. Pure: it is handed the time.

A slot is refilled only after a report and a commit, which take far longer than a brief attempt. So
an executor that is getting through many of those is sent what it should have room for in a moment.
It starts each when a slot falls free, and hands back any that wait long.
"""

import math

from tickwell.values.instants import MILLISECOND
from tickwell_scheduler.leader.rules import Rules
from tickwell_scheduler.store.claims import DueRun

BRIEF = 20 * MILLISECOND
HORIZON = 0.05  # Seconds. It is sent as many as it has lately ended in this time,
FEWEST = 25  # unless that is fewer than this.
SUSPENSION = 1.0  # Seconds.


def need_free_slots(rules: Rules, due: list[DueRun]) -> bool:
    """Starts that wait in an executor would bunch, and a crash there costs each of them a try."""
    most_tries = max([run.tries for run in due], default=-1)
    return bool(rules.spacing) or most_tries + 1 >= rules.attempts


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
        """For runs that `need_free_slots`, which would otherwise never see one."""
        self._resumes_at = now + SUSPENSION

    def extra(self, now: float) -> tuple[int, int]:
        """Slots and threads."""
        if self._slots < FEWEST or not self._resumes_at <= now < self._noted_at + HORIZON:
            return 0, 0
        return int(self._slots), int(self._threads) if self._threads >= FEWEST else 0
