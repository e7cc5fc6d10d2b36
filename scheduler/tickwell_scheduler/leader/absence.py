"""What to make of executors that are not connected. Times are seconds on a `Stopwatch`."""

import time
from typing import NamedTuple

LOST_AFTER = 10.0
# How long to wait for one to come back, and for the first, which may hang on the last leader.
_RETURN_TIME = 1.0
_FIRST_CONNECTION_TIME = 6.0
_WENT_QUIET = 2.0  # One that is killed was heard at most a second before its stream ended.


class Stopwatch:
    """Counts only time in which the leader was there: a stall between two looks counts as 1 s."""

    def __init__(self) -> None:
        self._now = 0.0
        self._looked_at = time.monotonic()

    def now(self) -> float:
        last, self._looked_at = self._looked_at, time.monotonic()
        self._now += min(1.0, self._looked_at - last)
        return self._now


class Absence(NamedTuple):
    since: float
    silence: float | None = None  # Before its stream ended. None if it had none in this term.
    left_cleanly: bool = False

    def is_recent(self, now: float) -> bool:
        """Whether the executor is likely to be back at any moment."""
        patience = _FIRST_CONNECTION_TIME if self.silence is None else _RETURN_TIME
        return not self.left_cleanly and now - self.since <= patience


def suspects_itself(absences: list[Absence | None], now: float) -> bool:
    """Whether the leader is more likely cut off than all its executors are dead.

    Takes one item for each executor, None for one that is connected.
    """
    gone = [absence for absence in absences if absence is not None and not absence.left_cleanly]
    if not gone or None in absences:
        return False
    if len(gone) == 1 and (gone[0].silence or 0) < _WENT_QUIET:
        return False
    return not any(absence.is_recent(now) for absence in gone)
