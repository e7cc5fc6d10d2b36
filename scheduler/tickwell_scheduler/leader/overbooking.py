"""How many attempts an executor may be sent beyond its slots. Pure: it is handed the time.

A slot is refilled only after a report and a commit, which take far longer than a brief attempt. So
an executor that is getting through many of those is sent what it should have room for in a moment.
It starts each when a slot falls free, and hands back any that wait long.
"""

import math

from tickwell.values.instants import MILLISECOND, SECOND
from tickwell_scheduler.leader.rules import Rules
from tickwell_scheduler.store.claims import DueRun

BRIEF = 20 * MILLISECOND
HORIZON = 0.05  # Seconds. It is sent as many as it has lately ended in this time,
FEWEST = 25  # unless that is fewer than this.
SUSPENSION = 1.0  # Seconds.
EXPIRY_MARGIN = SECOND


def need_free_slots(rules: Rules, due: list[DueRun], now: int) -> bool:
    """Starts that wait in an executor may bunch or expire, and a crash there costs each a try."""
    if rules.spacing:
        return True
    last_try, soon = rules.attempts - 1, now + EXPIRY_MARGIN
    for run in due:
        if run.tries >= last_try or (run.expires_at is not None and run.expires_at < soon):
            return True
    return False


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
