"""One term of leadership: everything that a node does under one epoch.

A term keeps nothing that SQL and the executors cannot tell it again. So it never recovers from
anything: on any failure it ends, its streams close, and the next term, here or elsewhere, starts
from SQL and from what each executor says it holds. That one path also settles a claim whose
commit may or may not have happened.
"""

import asyncio
import time

from tickwell.values.instants import MILLISECOND, SECOND
from tickwell_scheduler.alarm import Alarm
from tickwell_scheduler.cluster.presence import Presence
from tickwell_scheduler.leader import claimer, ticker
from tickwell_scheduler.leader.agenda import Agenda
from tickwell_scheduler.leader.expirer import expire_runs
from tickwell_scheduler.leader.job_feed import JobFeed
from tickwell_scheduler.leader.mandate import ClockWentBack, GiveWay, Mandate
from tickwell_scheduler.leader.purger import purge_history
from tickwell_scheduler.leader.recorder import Recorder
from tickwell_scheduler.leader.roster import Roster
from tickwell_scheduler.settings import NodeSettings
from tickwell_scheduler.store import cluster, jobs, lanes
from tickwell_scheduler.store.tx import Arrival, Tx

BEAT = 0.5  # Seconds between heartbeats, and between looks for what no nudge told of.
TURN_PATIENCE = 3.5
ARRIVALS_PER_TURN = 5000
CLOCK_SLACK = 5 * SECOND


class Term:
    def __init__(self, mandate: Mandate, presence: Presence, settings: NodeSettings) -> None:
        self._mandate = mandate
        self._settings = settings
        self._alarm = Alarm()
        self._agenda = Agenda()
        self._feed = JobFeed(self._agenda)
        self._inbox: list[Arrival] = []
        self._beat_at = 0.0
        self._next_tick: int | None = None
        self.recorder = Recorder(mandate, on_change=self._alarm.ring)
        self.roster = Roster(mandate, presence, self._agenda, on_change=self._alarm.ring)

    async def run(self) -> None:
        """Leads until something goes wrong, and raises that."""
        try:
            await self._mandate.write(self._open)
            async with asyncio.TaskGroup() as duties:
                duties.create_task(self._lead(), name="lead")
                duties.create_task(self.recorder.run(), name="record")
                duties.create_task(self.roster.run(), name="roster")
                duties.create_task(expire_runs(self._mandate), name="expire")
                duties.create_task(purge_history(self._mandate, self._settings), name="purge")
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None
        finally:
            self.roster.dismiss()

    def nudge(self, arrivals: list[Arrival], *, jobs_changed: bool) -> None:
        if arrivals or jobs_changed:
            self._inbox += arrivals
            self._feed.behind |= jobs_changed
            self._alarm.ring()

    def _open(self, tx: Tx) -> None:
        now = self._mandate.clock.now()
        jobs.rewind(tx, now + CLOCK_SLACK, now)
        jobs.retry_flagged(tx)
        self._agenda.add(lanes.heads(tx, lanes.from_the_start(lanes.prioritised_lanes(tx))))

    async def _lead(self) -> None:
        clock, ids = self._mandate.clock, self._mandate.ids
        steps_back = clock.steps_back()
        while True:
            if clock.stands_aside():
                raise GiveWay("its clock is off, and another node's is not")
            if clock.steps_back() != steps_back:
                raise ClockWentBack
            inbox, self._inbox = self._inbox, []
            self._agenda.add(inbox)
            if (idle := self._seconds_idle(clock.now())) >= 0.001:
                await self._alarm.wait(idle)
                continue
            await ids.stock(ticker.MOST_IDS + claimer.BATCH)
            claimed = await self._mandate.database.duty(
                self._turn, patience=TURN_PATIENCE, repeatable=False
            )
            claimed.send()

    def _seconds_idle(self, now: int) -> float:
        """How long until a turn would have something to do."""
        if self._feed.behind:
            return 0
        idle = self._beat_at - time.monotonic()
        if self._next_tick is not None:
            idle = min(idle, (self._next_tick - ticker.WAKE_AHEAD - now) / SECOND)
        if not self.recorder.swamped and (due := self._agenda.next_due()) is not None:
            idle = min(idle, (due - claimer.WAKE_AHEAD - now + MILLISECOND) / SECOND)
        return idle

    def _turn(self, tx: Tx) -> claimer.Claimed:
        """One transaction: catch up with changes, make the ticks that are near, and claim."""
        jobs_version = cluster.fence(tx, self._mandate.epoch)
        if time.monotonic() >= self._beat_at:
            self._beat(tx)
        jobs_changed = self._feed.catch_up(tx, jobs_version)
        now = self._mandate.clock.now()
        if jobs_changed or ticker.is_near(self._next_tick, now):
            self._next_tick = ticker.make_ticks(tx, self._mandate.ids, now)
            self._agenda.add(tx.take_arrivals())
        claimed = claimer.Claimed(self._mandate.clock.now())
        if not (self._feed.behind or self.recorder.swamped):
            claimer.claim(tx, self._agenda, self._mandate.ids, claimed)
        return claimed

    def _beat(self, tx: Tx) -> None:
        cluster.beat(tx, self._mandate.epoch)
        arrivals = lanes.collect_arrivals(tx, ARRIVALS_PER_TURN)
        self._agenda.add(arrivals)
        if len(arrivals) < ARRIVALS_PER_TURN:
            self._beat_at = time.monotonic() + BEAT
