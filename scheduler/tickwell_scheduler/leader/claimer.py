"""Shares the free slots among the jobs whose turn it is, and claims their runs."""

import heapq
import time
from collections import Counter, defaultdict
from collections.abc import Iterator

from tickwell.v1.types_pb2 import RUN_STATE_EXPIRED
from tickwell.values.instants import MILLISECOND
from tickwell.values.limits import MIB
from tickwell_scheduler.leader.agenda import Agenda, Job, Pool
from tickwell_scheduler.leader.expirer import WHY_EXPIRED
from tickwell_scheduler.leader.session import Session, Starts
from tickwell_scheduler.store import claims, history, lanes
from tickwell_scheduler.store.claims import DueRun
from tickwell_scheduler.store.ids import Ids
from tickwell_scheduler.store.tx import Arrival, Tx

BATCH = 1000
BATCH_BYTES = 4 * MIB
# Claiming early hides the commit. Waking a little later than that lets near runs share a turn.
CLAIM_AHEAD = 20 * MILLISECOND
WAKE_AHEAD = 14 * MILLISECOND
# This many jobs get a query of their own in a turn. The rest get one run each, from one query.
DEEP_READS = 8
LOCKED_REST = CLAIM_AHEAD + 5 * MILLISECOND


class Claimed:
    """What one turn gives to executors. It is sent once the turn has committed."""

    def __init__(self, now: int) -> None:
        self.now = now
        self._began = time.monotonic()
        self.starts: dict[Session, Starts] = defaultdict(lambda: Starts(now, self._began))
        self.attempts: list[tuple[int, int, int, str]] = []
        self.expired: list[history.Ending] = []
        self.large: list[int] = []
        self.bytes = 0
        self._least_loaded: dict[Pool, list[tuple[float, int, Session, bool]]] = {}

    def seat(self, job: Job, pool: Pool, due: list[DueRun], attempt_ids: Iterator[int]) -> int:
        """Gives runs, in order, to the least loaded executors. Says how many it has dealt with."""
        seats = self._seats(pool)
        for dealt_with, run in enumerate(due):
            _, ready_at, run_id, _, expires_at, _, _, _, size, arguments = run
            if expires_at is not None and expires_at <= max(self.now, ready_at):
                self.expired.append(
                    history.Ending(run_id, self.now, RUN_STATE_EXPIRED, WHY_EXPIRED)
                )
                continue
            while seats and not seats[0][2].room(seats[0][3]):
                heapq.heappop(seats)
            if not seats or self.bytes > BATCH_BYTES:
                return dealt_with
            _, order, session, threaded = seats[0]
            attempt_id = next(attempt_ids)
            session.hold(attempt_id, run_id, threaded)
            if len(seats) > 1:
                heapq.heapreplace(seats, (session.load(), order, session, threaded))
            self.starts[session].items.append((attempt_id, job.name, job.timeout, run))
            self.attempts.append((run_id, attempt_id, session.lane, session.name))
            self.bytes += size
            if arguments is None:
                self.large.append(run_id)
        return len(due)

    def send(self) -> None:
        for session, starts in self.starts.items():
            session.send(starts)

    def _seats(self, pool: Pool) -> list[tuple[float, int, Session, bool]]:
        if pool not in self._least_loaded:
            seats = [(each, threaded) for crew, threaded in pool.offers for each in crew.sessions]
            seats.sort(key=lambda seat: seat[0].last_attempt_id)  # Equals take turns.
            self._least_loaded[pool] = sorted(
                (session.load(), order, session, threaded)
                for order, (session, threaded) in enumerate(seats)
            )
        return self._least_loaded[pool]


def claim(tx: Tx, agenda: Agenda, ids: Ids, claimed: Claimed) -> None:
    now = claimed.now
    until = now + CLAIM_AHEAD
    # Executors come and go while this waits for SQL, so each job is held to the pool it had.
    due = [(job, job.pool) for job in agenda.take_due(until, BATCH) if job.pool]
    attempt_ids = iter(ids.take(BATCH if due else 0))
    rivals = Counter(job.app for job, _ in due)
    served: dict[Job, int] = {}

    for position, (job, pool) in enumerate(due[:DEEP_READS]):
        others = len(due) - position - 1
        spare = BATCH - len(claimed.attempts) - others
        share = fair_share(pool.room(), rivals[job.app], spare, min(others + 1, DEEP_READS))
        if share < 2 and others:
            break
        rivals[job.app] -= 1
        if share:
            served[job] = claimed.seat(job, pool, _read_job(tx, job, share, now), attempt_ids)

    shallow = [(job, pool, _best_head(job, now)) for job, pool in due if job not in served]
    heads = claims.lock_heads(tx, [head for _, _, head in shallow])
    for job, pool, head in shallow:
        if head.run_id not in heads:
            served[job] = 0
        elif claimed.seat(job, pool, [heads[head.run_id]], attempt_ids):
            served[job] = 1

    claims.claim(tx, claimed.attempts, now)
    history.end(tx, claimed.expired)
    large = claims.large_arguments(tx, claimed.large)
    for starts in claimed.starts.values():
        starts.large_arguments = large
    _move_heads(tx, served, now)
    for job, _ in due:
        agenda.put_back(job)


def fair_share(room: int, rivals: int, spare: int, readers: int) -> int:
    """How many runs one job may have, of the free slots and of what is left of the batch."""
    return min(-(-room // rivals), -(-spare // readers))


def _read_job(tx: Tx, job: Job, share: int, now: int) -> list[DueRun]:
    until = now + CLAIM_AHEAD
    heads = _due_heads(job, now)
    due = claims.lock_due(tx, heads, until, share)
    if len(heads) > 1 and len(due) == share:
        # Priority counts only among runs that are due, and there is not room for all.
        first = max(now, min(head.ready_at for head in heads))
        if any(run.ready_at > first for run in due):
            return claims.lock_due(tx, heads, first, share)
    return due


def _due_heads(job: Job, now: int) -> list[Arrival]:
    return [head for head in job.heads.values() if head.ready_at <= now + CLAIM_AHEAD]


def _best_head(job: Job, now: int) -> Arrival:
    return min(job.heads.values(), key=lambda head: (max(head.ready_at, now), head.lane))


def _move_heads(tx: Tx, served: dict[Job, int], now: int) -> None:
    old = {job: _due_heads(job, now) for job in served}
    new = {head.lane: head for head in lanes.heads(tx, [h for each in old.values() for h in each])}
    for job, count in served.items():
        for head in old[job]:
            if head.lane in new:
                job.heads[head.lane] = new[head.lane]
            else:
                del job.heads[head.lane]
        if count:
            job.served_at = now + count  # Among jobs served together, those that got less go first.
        elif all(new.get(head.lane) == head for head in old[job]):
            job.served_at = now + LOCKED_REST  # Someone else has its head locked.
