"""How many runs a turn may take. Pure: it is handed the time.

A long turn costs less for each run, but whatever falls due meanwhile waits for it. So turns grow
only while backlogs have the leader to themselves.
"""

from tickwell.values.instants import MILLISECOND

SHORTEST = 600
LONGEST = 2400
FORESIGHT = 100 * MILLISECOND


class TurnSize:
    def __init__(self) -> None:
        self._size = SHORTEST

    def next(self, now: int, *, only_backlogs: bool, other_work: list[int | None]) -> int:
        """`other_work` has the times at which the jobs that are not in this turn next have any."""
        soon = any(at is not None and at < now + FORESIGHT for at in other_work)
        self._size = min(2 * self._size, LONGEST) if only_backlogs and not soon else SHORTEST
        return self._size
