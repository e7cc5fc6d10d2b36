"""Gives runs to executors. What one turn has given is sent once that turn has committed."""

import heapq
import time
from collections import defaultdict
from collections.abc import Iterator

from tickwell.values.instants import MILLISECOND, monotonic_us
from tickwell_scheduler.leader import routing
from tickwell_scheduler.leader.agenda import Agenda
from tickwell_scheduler.leader.dispatch import Starts
from tickwell_scheduler.leader.job import Job
from tickwell_scheduler.leader.overbooking import need_free_slots
from tickwell_scheduler.leader.pool import Pool
from tickwell_scheduler.leader.routing import Seat
from tickwell_scheduler.leader.session import Session
from tickwell_scheduler.runs.context import context_of
from tickwell_scheduler.store.claims import DueRun

# A job with a rate starts no sooner than this, so that the commit cannot bunch its first starts.
COMMIT_TIME = 8 * MILLISECOND


class Seating:
    def __init__(self, agenda: Agenda, now: int) -> None:
        self.now = now
        self.attempts: list[tuple[int, int, int]] = []  # As `claims.claim` takes them.
        self.bytes = 0
        self._agenda = agenda
        began = monotonic_us()
        self._starts: dict[Session, Starts] = defaultdict(lambda: Starts(now, began))
        self._by_name: dict[Pool, list[Seat]] = {}
        self._slots: dict[Pool, int] = {}
        self._not_overbooked: set[Pool] = set()
        self._by_load: dict[Pool, list[tuple[float, int, Seat]]] = {}

    def seats(self, pool: Pool) -> list[Seat]:
        """In order of name."""
        if pool not in self._by_name:
            seats = (
                Seat(session, threaded, handler)
                for crew, threaded, handler in pool.offers
                for session in crew.sessions
                if not (session.draining or session.drained)
            )
            self._by_name[pool] = sorted(seats, key=lambda seat: seat.session.name)
        return self._by_name[pool]

    def seat(self, job: Job, pool: Pool, due: list[DueRun], most: int, ids: Iterator[int]) -> int:
        """Seats up to `most` of the runs, passing over any that must wait. Says how many."""
        rules, attempts, before = job.rules, self.attempts, len(self.attempts)
        if pool not in self._not_overbooked and need_free_slots(rules, due, self.now):
            self._stop_overbooking(pool)
        # A shard may be meant for one executor.
        one_by_one = rules.route or (due and due[0].lane == job.shard_lane)
        helping, left = 0, min(most, len(due))
        for run in due:
            if not helping:
                seat = self._route(job, pool, run) if one_by_one else self._least_loaded(pool)
                if seat is None:
                    continue
                session, threaded, handler = seat
                items = self._starts[session].items
                backlog = 1 if one_by_one else max(job.backlog, left)
                helping = self._helping(pool, seat, backlog) if backlog > 1 else 1
            helping, left = helping - 1, left - 1
            attempt_id, start_at = next(ids), run.ready_at
            session.hold(attempt_id, run.id, threaded, start_at)
            if rules.counted:
                self._agenda.started(job, run.id, attempt_id, session.lane)
            if rules.route:
                job.routed = routing.with_use(
                    job.routed, self.seats(pool), session.lane, attempt_id
                )
            if rules.spacing:
                start_at = max(start_at, job.rate_at, self.now + COMMIT_TIME)
                job.rate_at = start_at + rules.spacing
            items.append((attempt_id, start_at, job.name, handler, rules, run))
            attempts.append((run.id, attempt_id, session.lane))
            self.bytes += run.size
            if not left:
                break
        if rules.program and len(attempts) > before:
            self.bytes += rules.program.ByteSize()
        return len(attempts) - before

    def send(self) -> None:
        for session, starts in self._starts.items():
            session.send(starts)

    def slots(self, pool: Pool) -> int:
        if pool not in self._slots:
            self._slots[pool] = sum([seat.session.slots for seat in self.seats(pool)])
        return self._slots[pool]

    def _stop_overbooking(self, pool: Pool) -> None:
        self._not_overbooked.add(pool)
        for seat in self.seats(pool):
            seat.session.overbooking.suspend(time.monotonic())

    def _helping(self, pool: Pool, seat: Seat, backlog: int) -> int:
        """How many runs in a row go to one executor: half of what it would get of them anyway.

        A message costs as much as many runs, so a few long ones beat one for every executor.
        """
        share = backlog * seat.session.slots // (2 * self.slots(pool))
        return max(1, min(share, seat.session.room(seat.threaded)))

    def _route(self, job: Job, pool: Pool, run: DueRun) -> Seat | None:
        context, seats = context_of(run.context), self.seats(pool)
        for seat in seats if context.lane else ():
            if seat.session.lane == context.lane:
                return seat if seat.is_free() else None
        if not job.rules.route:
            return self._least_loaded(pool)
        return routing.choose(job, seats, routing.key_of(job, run.key, context))

    def _least_loaded(self, pool: Pool) -> Seat | None:
        if (heap := self._by_load.get(pool)) is None:
            # Among equals, the one that has waited longest for work.
            seats = sorted(self.seats(pool), key=lambda seat: seat.session.last_attempt_id)
            heap = sorted((seat.session.load(), order, seat) for order, seat in enumerate(seats))
            self._by_load[pool] = heap
        while heap:
            load, order, seat = heap[0]
            if not seat[0].room(seat[1]):
                heapq.heappop(heap)
            elif len(heap) > 1 and load != seat[0].load():
                heapq.heapreplace(heap, (seat[0].load(), order, seat))
            else:
                return seat
        return None
