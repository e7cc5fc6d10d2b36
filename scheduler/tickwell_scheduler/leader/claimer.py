"""Shares the free slots among the jobs whose turn it is, and claims their runs."""

from collections import Counter

from tickwell.v1.types_pb2 import ROUTE_HASH
from tickwell.values.instants import MILLISECOND
from tickwell.values.limits import MIB
from tickwell_scheduler.leader import sharding
from tickwell_scheduler.leader.agenda import Agenda
from tickwell_scheduler.leader.expirer import end_expired
from tickwell_scheduler.leader.job import Job
from tickwell_scheduler.leader.pool import Pool
from tickwell_scheduler.leader.seating import COMMIT_TIME, Seating
from tickwell_scheduler.leader.turn_size import TurnSize
from tickwell_scheduler.store import claims, jobs, lanes
from tickwell_scheduler.store.claims import DueRun
from tickwell_scheduler.store.ids import TurnIds
from tickwell_scheduler.store.tx import Arrival, Tx

BATCH = 1000  # Jobs, and shards.
BATCH_BYTES = 4 * MIB
# Claiming early hides the commit. Waking a little later than that lets near runs share a turn.
CLAIM_AHEAD = 20 * MILLISECOND
WAKE_AHEAD = 14 * MILLISECOND
# This many jobs get a query of their own in a turn. The rest get one run each, from one query.
DEEP_READS = 8
# A run that must wait for its own executor is passed over, but only within so many.
PASSING_WINDOW = 200
CROWD = 20  # Executors.
MOST_COUNTED = 100_000
LOCKED_REST = CLAIM_AHEAD + 5 * MILLISECOND


def fair_share(room: int, rivals: int, spare: int, readers: int) -> int:
    """How many runs one job may have, of the free slots and of what is left of the batch."""
    return min(-(-room // rivals), -(-spare // readers))


def within_rules(job: Job, share: int, now: int) -> int:
    share = min(share, job.allowance())
    if spacing := job.rules.spacing:
        share = min(share, 1 + (now + CLAIM_AHEAD - max(job.rate_at, now + COMMIT_TIME)) // spacing)
    return share


class Claimer:
    """One turn's claims."""

    def __init__(self, tx: Tx, agenda: Agenda, ids: TurnIds, seating: Seating) -> None:
        self._tx, self._agenda, self._ids, self._now = tx, agenda, ids, seating.now
        self._until = seating.now + CLAIM_AHEAD
        self._seating = seating
        self._first = len(seating.attempts)  # Those before are ticks, which are stored already.
        self._shards_made = 0
        self._watched: list[int] = []
        # For each job that was read: the heads it was read from, and how many runs it got.
        self._served: dict[Job, tuple[list[Arrival], int]] = {}
        self._parked: set[Job] = set()

    def claim(self, sizes: TurnSize, next_tick: int | None) -> None:
        taken = self._agenda.take_due(self._until, BATCH)
        self._parked = {
            job for job in taken if job.rules.needs_everyone and job.app in self._agenda.incomplete
        }
        # Executors come and go while this waits for SQL, so each job is held to the pool it had.
        due = [(job, job.pool) for job in taken if job.pool and job not in self._parked]
        due = [(job, pool) for job, pool in due if job.due_heads(self._until)]
        size = sizes.next(
            self._now,
            only_backlogs=bool(due) and not self._first and all(job.is_behind() for job, _ in due),
            other_work=[next_tick, self._agenda.next_due()],
        )
        self._serve_deeply(due, size)
        self._serve_heads([(job, pool) for job, pool in due if job not in self._served])

        claims.claim(self._tx, self._seating.attempts[self._first :], self._now)
        claims.watch(self._tx, self._watched)
        jobs.save_rates(
            self._tx, [(job.id, job.rate_at) for job in self._served if job.rules.spacing]
        )
        self._move_heads()
        for job in taken:
            self._agenda.park(job) if job in self._parked else self._agenda.put_back(job)

    def _serve_deeply(self, due: list[tuple[Job, Pool]], size: int) -> None:
        rivals = Counter(job.app for job, _ in due)
        reads = 0
        for position, (job, pool) in enumerate(due):
            others = len(due) - position - 1
            spare = max(1, size + self._first - len(self._seating.attempts) - others)
            share = fair_share(pool.room(), rivals[job.app], spare, min(others + 1, DEEP_READS))
            may_pass = job.rules.route == ROUTE_HASH or job.rules.broadcast
            if reads == DEEP_READS or (share < 2 and others and not may_pass):
                break
            share = within_rules(job, share, self._now)
            if share > 1 or (share and (may_pass or not others)):
                reads += 1
                rivals[job.app] -= 1
                heads = job.due_heads(self._until)
                window = max(share, PASSING_WINDOW) if may_pass else share
                read = self._read(heads, window)
                self._weigh_backlog(job, pool, heads, more=len(read) == window, taking=share)
                self._serve(job, pool, heads, read, share)

    def _serve_heads(self, due: list[tuple[Job, Pool]]) -> None:
        now = self._now
        best = [
            min(job.due_heads(self._until), key=lambda head: (max(head.ready_at, now), head.lane))
            for job, _ in due
        ]
        found = claims.lock_heads(self._tx, best)
        for (job, pool), head in zip(due, best, strict=True):
            self._serve(job, pool, [head], [found[head.run_id]] if head.run_id in found else [], 1)

    def _read(self, heads: list[Arrival], limit: int) -> list[DueRun]:
        due = claims.lock_due(self._tx, heads, self._until, limit)
        if len(heads) > 1 and len(due) == limit:
            # Priority counts only among runs that are due, and there is not room for all.
            first = max(self._now, min(head.ready_at for head in heads))
            if any(run.ready_at > first for run in due):
                return claims.lock_due(self._tx, heads, first, limit)
        return due

    def _weigh_backlog(
        self, job: Job, pool: Pool, heads: list[Arrival], *, more: bool, taking: int
    ) -> None:
        """Looks beyond the batch, where there are so many executors that each would get little."""
        paced = job.rules.limit or job.rules.spacing
        goes_on = job.backlog_left > 0 and job.is_behind()  # If only with its last batch.
        if paced or not (more or goes_on) or len(self._seating.seats(pool)) < CROWD:
            job.backlog = job.backlog_left = 0
        elif not goes_on:
            enough = min(2 * self._seating.slots(pool), MOST_COUNTED)
            job.backlog = job.backlog_left = claims.count_due(self._tx, heads, self._now, enough)
        job.backlog_left -= taking

    def _serve(
        self, job: Job, pool: Pool, heads: list[Arrival], read: list[DueRun], most: int
    ) -> None:
        tx, seating = self._tx, self._seating
        if seating.bytes > BATCH_BYTES or self._shards_made > BATCH:
            return
        due = claims.filled_in(tx, end_expired(tx, read, self._now), BATCH_BYTES)
        if heads[0].lane == job.shard_lane:
            count = self._seat(job, pool, sharding.with_inheritance(tx, due), most)
        elif job.rules.sharded:
            count = self._split(job, pool, due[:most])
        else:
            count = self._seat(job, pool, due, most)
        self._served[job] = (heads, count)
        if due and not count and pool.has_room():
            self._parked.add(job)

    def _seat(self, job: Job, pool: Pool, due: list[DueRun], most: int) -> int:
        attempt_ids = iter(self._ids.take(self._tx, min(most, len(due))))
        count = self._seating.seat(job, pool, due, most, attempt_ids)
        if count and self._agenda.children(job):
            self._watched += [attempt[0] for attempt in self._seating.attempts[-count:]]
        return count

    def _split(self, job: Job, pool: Pool, due: list[DueRun]) -> int:
        executors = [seat.session.lane for seat in self._seating.seats(pool)]
        wholes, shards = sharding.split(self._tx, self._ids, job, due, executors, self._now)
        for whole in wholes:
            self._agenda.started(job, whole.id, 0, lanes.WHOLES)
        self._shards_made += shards
        return len(wholes)

    def _move_heads(self) -> None:
        since = [head for heads, _ in self._served.values() for head in heads]
        self._agenda.move_heads(since, lanes.heads(self._tx, since))
        for job, (heads, count) in self._served.items():
            if count:
                # Of those served together, the one that got less goes first next time.
                job.served_at = self._now + count
            elif job.pool and job.pool.has_room() and set(heads) <= set(job.heads.values()):
                job.served_at = self._now + LOCKED_REST  # Someone else has its head locked.
