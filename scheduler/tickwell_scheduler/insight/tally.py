"""Counts what this node's transactions have ended, for Prometheus and for the roll-ups in SQL."""

import asyncio
import logging
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

from tickwell.v1 import types_pb2 as pb
from tickwell.values.instants import MINUTE
from tickwell_scheduler.alarm import Alarm
from tickwell_scheduler.cluster.clock import Clock
from tickwell_scheduler.insight.histogram import Histogram
from tickwell_scheduler.store import jobs, rollups
from tickwell_scheduler.store.database import Database, DatabaseDown
from tickwell_scheduler.store.tx import Timings, Tx

log = logging.getLogger("tickwell.node")

SAVE_EVERY = 5.0  # Seconds.
PATIENCE = 2.0
MOST_UNSORTED = 2000  # Timings of one app.
ENDED_STATES = (
    pb.RUN_STATE_SUCCEEDED,
    pb.RUN_STATE_FAILED,
    pb.RUN_STATE_CANCELLED,
    pb.RUN_STATE_EXPIRED,
    pb.RUN_STATE_SKIPPED,
)
_FAULTS = (pb.OUTCOME_FAILED, pb.OUTCOME_GAVE_UP, pb.OUTCOME_TIMED_OUT, pb.OUTCOME_LOST)


@dataclass(slots=True)
class AppCounts:
    runs: Counter[int] = field(default_factory=Counter)  # By state.
    attempts: Counter[int] = field(default_factory=Counter)  # By outcome.
    lateness: Histogram = field(default_factory=Histogram)
    durations: Histogram = field(default_factory=Histogram)

    def observe(self, timings: Timings) -> None:
        self.runs[pb.RUN_STATE_SUCCEEDED] += timings.succeeded
        self.attempts[pb.OUTCOME_SUCCEEDED] += timings.succeeded
        self.lateness.observe(timings.lateness)
        self.durations.observe(timings.durations)

    def add(self, other: AppCounts) -> None:
        self.runs.update(other.runs)
        self.attempts.update(other.attempts)
        self.lateness.add(other.lateness)
        self.durations.add(other.durations)

    def rolled_up(self) -> rollups.Counts:
        faults = sum(self.attempts[outcome] for outcome in _FAULTS)
        return [*(self.runs[state] for state in ENDED_STATES), faults, *self.lateness.buckets]


class _Batch:
    """What has been noted in one minute since the last save, sorted out as little as possible."""

    def __init__(self) -> None:
        self.run_states: Counter[tuple[int, int]] = Counter()
        self.attempt_outcomes: Counter[tuple[int, int]] = Counter()
        self._timings: dict[str, Timings] = {}
        self._by_app: dict[str, AppCounts] = defaultdict(AppCounts)

    def add(self, tx: Tx) -> None:
        if tx.run_states or tx.attempt_outcomes:
            self.run_states.update(tx.run_states)
            self.attempt_outcomes.update(tx.attempt_outcomes)
        for new in tx.timings:
            if (gathered := self._timings.setdefault(new.app, new)) is not new:
                gathered.succeeded += new.succeeded
                gathered.lateness += new.lateness
                gathered.durations += new.durations
            if len(gathered.lateness) > MOST_UNSORTED:
                self._by_app[new.app].observe(self._timings.pop(new.app))

    def job_ids(self) -> set[int]:
        return {job_id for job_id, _ in (*self.run_states, *self.attempt_outcomes)}

    def by_app(self, apps: dict[int, str]) -> dict[str, AppCounts]:
        for app, timings in self._timings.items():
            if timings.lateness:
                self._by_app[app].observe(timings)
        # A job may be missing from a database that was restored.
        for (job_id, state), count in self.run_states.items():
            if job_id in apps:
                self._by_app[apps[job_id]].runs[state] += count
        for (job_id, outcome), count in self.attempt_outcomes.items():
            if job_id in apps:
                self._by_app[apps[job_id]].attempts[outcome] += count
        return self._by_app


class Tally:
    def __init__(self, database: Database, clock: Clock) -> None:
        self.totals: dict[str, AppCounts] = defaultdict(AppCounts)  # Up to the last `catch_up`.
        self._database = database
        self._clock = clock
        self._alarm = Alarm()
        self._noted: dict[int, _Batch] = defaultdict(_Batch)  # By minute.
        self._taken: list[tuple[int, _Batch]] = []
        self._unsaved: list[tuple[int, str, rollups.Counts]] = []
        self._catching_up = asyncio.Lock()

    def add(self, tx: Tx) -> None:
        """Takes a transaction that has committed."""
        if tx.timings or tx.run_states or tx.attempt_outcomes:
            if not self._noted:
                self._alarm.ring()
            self._noted[self._clock.now() // MINUTE].add(tx)

    async def run(self) -> None:
        while True:
            await self._alarm.wait()
            await asyncio.sleep(SAVE_EVERY)
            await asyncio.shield(self.save())
            if self._noted or self._taken or self._unsaved:
                self._alarm.ring()

    async def catch_up(self) -> None:
        """Brings `totals` up to date, which takes finding out whose the jobs are."""
        async with self._catching_up:
            self._taken += self._noted.items()
            self._noted.clear()
            apps: dict[int, str] = {}
            if ids := [job_id for _, batch in self._taken for job_id in batch.job_ids()]:
                apps = await self._database.read(
                    lambda tx: jobs.apps_of(tx, ids), patience=PATIENCE
                )
            for minute, batch in self._taken:
                for app, counts in batch.by_app(apps).items():
                    self.totals[app].add(counts)
                    self._unsaved.append((minute * MINUTE, app, counts.rolled_up()))
            self._taken.clear()

    async def save(self) -> None:
        with suppress(DatabaseDown):
            await self.catch_up()
        async with self._catching_up:
            if not (counted := self._unsaved):
                return
            try:
                await self._database.write(lambda tx: rollups.add(tx, counted), patience=PATIENCE)
            except DatabaseDown as error:
                log.debug("The counts could not be saved. %s", error)
                if not error.outcome_unknown:  # Better too few than twice.
                    return
            self._unsaved = []
