"""When the ticker next has work on each job.

An index in SQL could say that too, but then advancing a schedule would rewrite every index.
"""

import heapq
from itertools import islice
from operator import attrgetter

from tickwell_scheduler.leader.job import Job


class TickBook:
    def __init__(self) -> None:
        self._pages: dict[int, dict[Job, None]] = {}  # By time. Many jobs tend to share one.
        self._times: list[int] = []  # A heap. A time counts only if it has a page.
        self._begun: set[int] = set()  # Pages that have been taken from.

    def put(self, job: Job, look_at: int | None) -> None:
        if job.look_at is not None:
            page = self._pages[job.look_at]
            del page[job]
            if not page:
                del self._pages[job.look_at]
                self._begun.discard(job.look_at)
        job.look_at = look_at
        if look_at is None:
            return
        if look_at not in self._pages:
            self._pages[look_at] = {}
            heapq.heappush(self._times, look_at)
            if len(self._times) > 2 * len(self._pages) + 100:
                self._times = sorted(self._pages)
        self._pages[look_at][job] = None

    def first(self) -> int | None:
        while self._times and self._times[0] not in self._pages:
            heapq.heappop(self._times)
        return self._times[0] if self._times else None

    def take(self, until: int, limit: int) -> list[tuple[Job, int]]:
        """The earliest jobs, each with its time. They are out of the book until they are put."""
        taken: list[tuple[Job, int]] = []
        while len(taken) < limit and (at := self.first()) is not None and at <= until:
            if at not in self._begun:  # In order of id, a turn touches few pages of each table.
                self._begun.add(at)
                self._pages[at] = dict.fromkeys(sorted(self._pages[at], key=attrgetter("id")))
            for job in list(islice(self._pages[at], limit - len(taken))):
                self.put(job, None)
                taken.append((job, at))
        return taken
