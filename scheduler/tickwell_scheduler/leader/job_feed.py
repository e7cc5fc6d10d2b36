"""Keeps the agenda's view of the jobs equal to SQL's."""

from tickwell.values.limits import LARGEST_ID
from tickwell_scheduler.leader.agenda import Agenda
from tickwell_scheduler.leader.tick_book import TickBook
from tickwell_scheduler.store import jobs, lanes, runs, ticks
from tickwell_scheduler.store.tx import Tx

PAGE = 5000


class JobFeed:
    def __init__(self, agenda: Agenda, book: TickBook) -> None:
        self._agenda, self._book = agenda, book
        self._seen = (0, 0)  # A version, and how far through that version's jobs.
        self.behind = True  # While it is, nothing may be claimed.

    @property
    def version(self) -> int:
        return self._seen[0]

    def catch_up(self, tx: Tx, latest_version: int, now: int) -> bool:
        """Reads a page of changed jobs, with the cluster's row locked. Says if there were any."""
        if self._seen == (latest_version, LARGEST_ID):
            return False
        agenda = self._agenda
        changed = jobs.changed_after(tx, *self._seen, PAGE)
        new = [lanes.lane_of(row.id) for row in changed if not agenda.job(row.id).app]
        counted_before = {row.id for row in changed if agenda.job(row.id).rules.counted}
        agenda.update(changed, now)
        for row in changed:
            job = agenda.job(row.id)
            job.standing = ticks.standing_of(row)
            self._book.put(job, None if row.paused else row.next_tick_at)
        agenda.add(lanes.heads(tx, lanes.from_the_start(new)))

        if (
            to_count := {row.id for row in changed if agenda.job(row.id).rules.counted}
            - counted_before
        ):
            for job_id, run_id, attempt_id, lane in runs.running(tx):
                if job_id in to_count:
                    agenda.started(agenda.job(job_id), run_id, attempt_id, lane)
                    agenda.put_back(agenda.job(job_id))

        self.behind = len(changed) == PAGE
        last = changed[-1] if self.behind else None
        self._seen = (last.version, last.id) if last else (latest_version, LARGEST_ID)
        return True
