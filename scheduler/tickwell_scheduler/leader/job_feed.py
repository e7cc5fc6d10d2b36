"""Keeps the agenda's view of the jobs equal to SQL's."""

from tickwell_scheduler.leader.agenda import Agenda
from tickwell_scheduler.store import jobs, lanes
from tickwell_scheduler.store.tx import Tx

PAGE = 5000
_ALL_OF_THEM = 2**62


class JobFeed:
    def __init__(self, agenda: Agenda) -> None:
        self._agenda = agenda
        self._seen = (0, 0)  # A version, and how far through that version's jobs.
        self.behind = True  # While it is, nothing may be claimed.

    def catch_up(self, tx: Tx, latest_version: int) -> bool:
        """Reads a page of changed jobs, with the cluster's row locked. Says if there were any."""
        self.behind = False
        if self._seen == (latest_version, _ALL_OF_THEM):
            return False
        changed = jobs.changed_after(tx, *self._seen, PAGE)
        new = [lanes.lane_of(job.id) for job in changed if not self._agenda.knows(job.id)]
        self._agenda.update(changed)
        self._agenda.add(lanes.heads(tx, lanes.from_the_start(new)))
        if len(changed) == PAGE:
            self._seen, self.behind = (changed[-1].version, changed[-1].id), True
        else:
            self._seen = (latest_version, _ALL_OF_THEM)
        return True
