"""One term of leadership: everything that a node does under one epoch.

A term keeps nothing that SQL and the executors cannot tell it again. So it never recovers from
anything: on any failure it ends, its streams close, and the next term, here or elsewhere, starts
from SQL and from what each executor says it holds. That one path also settles a claim whose
commit may or may not have happened.
"""

import asyncio
import math
import time

from tickwell.values.instants import SECOND
from tickwell_scheduler.alarm import Alarm, in_step
from tickwell_scheduler.alerts.courier import Courier
from tickwell_scheduler.alerts.post import Post
from tickwell_scheduler.alerts.watch import Watch
from tickwell_scheduler.cluster.presence import Presence
from tickwell_scheduler.leader.agenda import Agenda
from tickwell_scheduler.leader.claimer import CLAIM_AHEAD, WAKE_AHEAD, Claimer
from tickwell_scheduler.leader.depot import Depot
from tickwell_scheduler.leader.expirer import expire_runs
from tickwell_scheduler.leader.follow_ups import follow_up
from tickwell_scheduler.leader.job_feed import JobFeed
from tickwell_scheduler.leader.mandate import ClockWentBack, GiveWay, Mandate
from tickwell_scheduler.leader.purger import purge_history
from tickwell_scheduler.leader.recorder import Recorder
from tickwell_scheduler.leader.roster import Roster
from tickwell_scheduler.leader.seating import Seating
from tickwell_scheduler.leader.sweeper import sweep_retired
from tickwell_scheduler.leader.tick_book import TickBook
from tickwell_scheduler.leader.tick_runs import store_ticks
from tickwell_scheduler.leader.ticker import Ticker
from tickwell_scheduler.leader.turn_size import TurnSize
from tickwell_scheduler.settings import NodeSettings
from tickwell_scheduler.store import cluster, lanes, ticks
from tickwell_scheduler.store.ids import TurnIds
from tickwell_scheduler.store.tx import Arrival, Tx

BEAT = 0.5  # Seconds between heartbeats, and between looks for what no nudge told of.
QUIET_BEAT = 1.0  # In its place, while there is nothing to do.
TURN_PATIENCE = 3.5
SHORTEST_SLEEP = 0.001  # uvloop would round a shorter one down, and spin.
ARRIVALS_PER_TURN = 5000
CLOCK_SLACK = 5 * SECOND


class Term:
    def __init__(
        self, mandate: Mandate, presence: Presence, settings: NodeSettings, post: Post
    ) -> None:
        self._mandate = mandate
        self._settings = settings
        self._alarm = Alarm()
        self._turned = Alarm()
        self._agenda = Agenda()
        self._book = TickBook()
        self._feed = JobFeed(self._agenda, self._book)
        self._ids = TurnIds()
        self._sizes = TurnSize()
        self._arrivals: list[Arrival] = []
        self._stopped: list[tuple[int, int]] = []
        self._look = False
        self._beat_at = 0.0
        self.recorder = Recorder(mandate, on_change=self._alarm.ring)
        self.roster = Roster(mandate, presence, self._agenda, on_change=self._alarm.ring)
        self.depot = Depot(mandate, self.roster, settings.log_limit, on_change=self._alarm.ring)
        self._courier = Courier(mandate, post, settings.console_url)
        self.watch = Watch(mandate, presence, self._agenda, self._courier)

    async def run(self) -> None:
        """Leads until something goes wrong, and raises that."""
        try:
            await self._mandate.write(self._open)
            async with asyncio.TaskGroup() as duties:
                duties.create_task(self._lead(), name="lead")
                duties.create_task(self.recorder.run(), name="record")
                duties.create_task(self.roster.run(), name="roster")
                duties.create_task(self.depot.run(), name="depot")
                duties.create_task(expire_runs(self._mandate, self._turned), name="expire")
                duties.create_task(purge_history(self._mandate, self._settings), name="purge")
                duties.create_task(self.watch.run(lambda: not self._feed.behind), name="watch")
                duties.create_task(self._courier.run(), name="courier")
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None
        finally:
            self.roster.dismiss()

    def nudge(self, arrivals: list[Arrival], stopped: list[tuple[int, int]], *, look: bool) -> None:
        """Word of a commit. It is taken in between turns, so that no turn's reading undoes it."""
        self._arrivals += arrivals
        self._stopped += stopped
        self._look |= look
        if stopped or look or (arrivals and self._any_soon(arrivals)):
            self._alarm.ring()

    def _any_soon(self, arrivals: list[Arrival]) -> bool:
        """The others can wait for the next beat."""
        first = min([arrival.ready_at for arrival in arrivals])
        return first < self._mandate.clock.now() + 2 * QUIET_BEAT * SECOND

    def _open(self, tx: Tx) -> None:
        now = self._mandate.clock.now()
        ticks.rewind(tx, now + CLOCK_SLACK, now)
        self.roster.call_the_roll(tx)
        self._agenda.add(lanes.heads(tx, lanes.from_the_start(lanes.prioritised_lanes(tx))))

    async def _lead(self) -> None:
        clock, database = self._mandate.clock, self._mandate.database
        steps_back = clock.steps_back()
        while True:
            if clock.stands_aside():
                raise GiveWay("its clock is off, and another node's is not")
            if clock.steps_back() != steps_back:
                raise ClockWentBack
            self._agenda.add(self._arrivals)
            self._agenda.stopped(self._stopped)
            self._arrivals, self._stopped = [], []
            to_work = self._seconds_to_work(clock.now())
            if (idle := min(to_work, self._beat_at - time.monotonic())) > 0:
                await self._alarm.wait(max(idle, SHORTEST_SLEEP))
                continue
            if to_work >= BEAT and await self._beat_quietly():
                continue
            seating, killed = await database.duty(
                self._turn, patience=TURN_PATIENCE, repeatable=False
            )
            seating.send()
            if seating.attempts:
                self.roster.rouse()
            self.roster.stop(killed)
            self._turned.ring()

    async def _beat_quietly(self) -> bool:
        """In place of a turn that would find nothing to do. False if a turn is needed after all."""
        mandate, version = self._mandate, self._feed.version
        quiet = await mandate.database.duty(
            lambda tx: cluster.beat_if_quiet(tx, mandate.epoch, version, mandate.clock.now()),
            patience=TURN_PATIENCE,
        )
        if quiet:
            self._agenda.unpark()
            self._beat_at = time.monotonic() + in_step(QUIET_BEAT)
        return quiet

    def _seconds_to_work(self, now: int) -> float:
        """How long until a turn would have something to do, other than to beat."""
        if self._look or self._feed.behind or self._agenda.to_sweep:
            return 0
        idle = math.inf
        if (tick := self._book.first()) is not None:
            idle = min(idle, (tick - CLAIM_AHEAD - now) / SECOND)
        if not self.recorder.swamped and (due := self._agenda.next_due()) is not None:
            idle = min(idle, (due - WAKE_AHEAD - now) / SECOND)
        return idle

    def _turn(self, tx: Tx) -> tuple[Seating, dict[int, int]]:
        """One transaction: catch up, follow up, tick and claim. Gives what to start and to stop."""
        agenda, ids, clock = self._agenda, self._ids, self._mandate.clock
        jobs_version = cluster.fence(tx, self._mandate.epoch)
        look, self._look = self._look, False
        if time.monotonic() >= self._beat_at:
            self._beat(tx)
            look = True
        if self._feed.catch_up(tx, jobs_version, clock.now()):
            self.roster.note_drained(tx)  # Draining an executor counts as a change to jobs.
        if self._feed.behind:
            return Seating(agenda, clock.now()), {}

        killed = follow_up(tx, agenda, self._book, ids, clock) if look else {}
        sweep_retired(tx, agenda, clock.now())
        agenda.add(lanes.take_arrivals(tx))

        seating, may_start = Seating(agenda, clock.now()), not self.recorder.swamped
        if (tick := self._book.first()) is not None and tick <= seating.now + CLAIM_AHEAD:
            due = Ticker(tx, agenda, self._book, ids, seating.now).make_ticks()
            store_ticks(tx, agenda, ids, due, seating, may_start=may_start)
            agenda.add(lanes.take_arrivals(tx))
        if may_start:
            seating.now = clock.now()
            Claimer(tx, agenda, ids, seating).claim(self._sizes, self._book.first())
        agenda.add(lanes.take_arrivals(tx))
        return seating, killed

    def _beat(self, tx: Tx) -> None:
        """Renews the heartbeat, and picks up what no nudge has told of."""
        cluster.beat(tx, self._mandate.epoch)
        arrivals = lanes.collect_arrivals(tx, ARRIVALS_PER_TURN)
        self._agenda.add(arrivals)
        self._agenda.unpark()
        if len(arrivals) < ARRIVALS_PER_TURN:
            self._beat_at = time.monotonic() + BEAT
