"""A little of every job, in memory: what searches need and SQL cannot read in a definition.

It is loaded when it is first used, and after that only the jobs that have changed are read.
"""

import asyncio
from collections import defaultdict
from functools import lru_cache
from operator import attrgetter
from sys import intern
from typing import NamedTuple

from tickwell.v1 import types_pb2 as pb
from tickwell.values.limits import LARGEST_ID
from tickwell_scheduler.insight.staff import Staff
from tickwell_scheduler.jobs.definition import decode, encode
from tickwell_scheduler.leader.job import Job
from tickwell_scheduler.leader.rules import SHARED_LENGTH, Rules, rules_of
from tickwell_scheduler.store import cluster, jobs
from tickwell_scheduler.store.database import Database
from tickwell_scheduler.store.jobs import JobRow, Reach
from tickwell_scheduler.store.tx import Tx

PAGE = 1000


class Entry(NamedTuple):
    id: int
    app: str
    name: str
    former_names: tuple[str, ...]
    paused: bool
    scheduled_at: int
    text: str  # To search in.
    needs: Rules  # Only what decides which executors offer it.
    timing: str  # A definition with only what decides its ticks; empty if it has no schedule.


class _Unoffered(NamedTuple):
    """An app's jobs that no executor offers, and what that was worked out from."""

    ids: set[int]
    entries: list[Entry]
    crews: set[tuple[str, str]]


class Catalog:
    def __init__(self, database: Database) -> None:
        self.by_id: dict[int, Entry] = {}
        self._database = database
        self._seen = (0, 0)  # A version, and how far through that version's jobs.
        self._by_app: dict[str, dict[int, Entry]] = defaultdict(dict)
        self._sorted: dict[str, list[Entry]] = {}
        self._unoffered: dict[str, _Unoffered] = {}
        self._reading = asyncio.Lock()

    async def within(self, reach: Reach) -> list[Entry]:
        """By app and name, as they are now."""
        async with self._reading:
            while await self._database.read(self._read_changes):
                pass
        if reach is None:
            return [entry for app in sorted(self._by_app) for entry in self._of(app)]
        found: list[Entry] = []
        for app in sorted({app for app, _ in reach} & self._by_app.keys()):
            names = {name for each, name in reach if each == app}
            found += (
                self._of(app)
                if None in names
                else (e for e in self._of(app) if names & {e.name, *e.former_names})
            )
        return found

    def unoffered(self, tx: Tx, apps: set[str]) -> set[int]:
        staff = Staff(tx)
        return set().union(*(self._unoffered_of(tx, staff, app) for app in tx.paced(apps)))

    def _unoffered_of(self, tx: Tx, staff: Staff, app: str) -> set[int]:
        crews = {(crew.offering.digest, crew.traits.encode()) for crew in staff.crews(app)}
        entries, last = self._of(app), self._unoffered.get(app)
        if last is None or last.entries is not entries or last.crews != crews:
            led = (Job(e.id, app, e.name, e.former_names, e.needs) for e in tx.paced(entries))
            ids = {job.id for job in led if not staff.is_offered(job)}
            last = self._unoffered[app] = _Unoffered(ids, entries, crews)
        return last.ids

    def _of(self, app: str) -> list[Entry]:
        if app not in self._sorted:
            self._sorted[app] = sorted(self._by_app[app].values(), key=attrgetter("name"))
        return self._sorted[app]

    def _read_changes(self, tx: Tx) -> bool:
        """Reads a page, and says whether there may be more."""
        latest = cluster.jobs_version(tx)
        if self._seen == (latest, LARGEST_ID):
            return False
        if latest < self._seen[0]:  # The database has been restored.
            for each in (self.by_id, self._by_app, self._sorted, self._unoffered):
                each.clear()
            self._seen = (0, 0)
        changed = jobs.changed_after(tx, *self._seen, PAGE)
        for row in tx.paced(changed):
            self._put(row)
        more = len(changed) == PAGE
        self._seen = (changed[-1].version, changed[-1].id) if more else (latest, LARGEST_ID)
        return more

    def _put(self, row: JobRow) -> None:
        self._sorted.pop(row.app, None)
        if row.heir_id is None:
            self.by_id[row.id] = self._by_app[row.app][row.id] = _entry(row)
        elif self.by_id.pop(row.id, None):
            del self._by_app[row.app][row.id]


def _entry(row: JobRow) -> Entry:
    stored, names = row.definition, tuple(row.aliases)
    words, needs, timing = (_shared_parts if len(stored) < SHARED_LENGTH else _parts)(stored)
    text = "\n".join((row.app, row.name, *names, words)).casefold()
    app, paused = intern(row.app), bool(row.paused)
    return Entry(row.id, app, row.name, names, paused, row.scheduled_at, text, needs, timing)


def _parts(stored: str) -> tuple[str, Rules, str]:
    whole = decode(stored)
    needs, timing = pb.JobDefinition(handler=whole.handler, labels=whole.labels), ""
    if whole.program.HasField("http"):
        needs.program.http.url = whole.program.http.url
    elif whole.program.HasField("script"):
        needs.program.script.language = whole.program.script.language
    elif whole.HasField("program"):
        needs.program.command = ""
    if whole.HasField("schedule"):
        ticks = pb.JobDefinition(
            schedule=whole.schedule,
            start_at_us=whole.start_at_us,
            end_at_us=whole.end_at_us,
            calendar=whole.calendar if whole.HasField("calendar") else None,
        )
        timing = intern(encode(ticks))
    return f"{whole.handler}\n{whole.description}", rules_of(encode(needs)), timing


_shared_parts = lru_cache(maxsize=1024)(_parts)
