"""Remembers the ids of the jobs that are submitted to, which spares a call a trip to SQL."""

import time
from collections.abc import Collection, Mapping

from tickwell_scheduler.store import cluster, jobs
from tickwell_scheduler.store.tx import Tx

MOST = 10_000
# A restored backup could come to the same version by other changes, though not as soon as this.
REMEMBER_FOR = 30.0  # Seconds.

Names = Mapping[str, Collection[str]]  # By app.
JobIds = dict[str, dict[str, int]]  # By app and name.


class KnownJobs:
    """What it gives from memory holds only while no job has changed since `version`."""

    def __init__(self) -> None:
        self.version = -1
        self._ids: dict[tuple[str, str], int] = {}
        self._forget_at = 0.0

    def recall(self, named: Names) -> JobIds | None:
        if not self._ids or time.monotonic() >= self._forget_at:
            return None
        try:
            return {app: {name: self._ids[app, name] for name in named[app]} for app in named}
        except KeyError:
            return None

    def look_up(self, tx: Tx, named: Names) -> JobIds:
        found: JobIds = {}
        for app, names in named.items():
            found[app], version = jobs.ids_and_version(tx, app, list(names))
            if not names:
                continue
            if version != self.version or time.monotonic() >= self._forget_at:
                # Jobs that have just changed may well change again, so nothing is kept yet.
                self.version, self._ids = version, {}
                self._forget_at = time.monotonic() + REMEMBER_FOR
            elif len(self._ids) < MOST and cluster.can_insist(tx):
                self._ids |= {(app, name): job_id for name, job_id in found[app].items()}
        return found
