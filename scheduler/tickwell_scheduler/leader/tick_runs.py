"""Stores the runs of ticks. One that need not wait is stored as claimed already, which spares
a lock and an update."""

from operator import attrgetter
from typing import NamedTuple

from tickwell.v1.types_pb2 import ORIGIN_TICK
from tickwell_scheduler.leader.agenda import Agenda
from tickwell_scheduler.leader.claimer import BATCH_BYTES
from tickwell_scheduler.leader.job import Job
from tickwell_scheduler.leader.pool import Pool
from tickwell_scheduler.leader.seating import Seating
from tickwell_scheduler.rows import columns_of, maker
from tickwell_scheduler.store import lanes, new_runs
from tickwell_scheduler.store.claims import due_run
from tickwell_scheduler.store.ids import TurnIds
from tickwell_scheduler.store.tx import Tx


class Tick(NamedTuple):
    job: Job
    at: int
    ready_at: int  # Later than `at` by the job's jitter.
    run_id: int


new_tick = maker(Tick)
_FIELDS = (
    *("lane", "ready_at", "id", "job_id", "created_at", "due_at", "tick_at", "origin"),
    *("arguments", "size", "watched", "attempt_id", "tries", "claimed_at"),
)
_UNCLAIMED = (0, 0, 0)


def store_ticks(
    tx: Tx, agenda: Agenda, ids: TurnIds, ticks: list[Tick], seating: Seating, *, may_start: bool
) -> None:
    attempt_ids, now = ids.endless(tx), seating.now
    left_waiting: set[Job] = set()
    new: list[tuple[object, ...]] = []
    claim: tuple[object, ...]
    for job, at, ready_at, run_id in sorted(ticks, key=attrgetter("ready_at")):
        pool, lane, arguments = job.pool, lanes.lane_of(job.id), job.rules.arguments
        size, watched, seated = len(arguments), job.rules.fixed_delay > 0, 0
        if may_start and pool and job not in left_waiting and _is_next(job, pool, ready_at):
            due = due_run((lane, ready_at, run_id, at, None, 0, 0, None, size, None, arguments))
            seated = seating.seat(job, pool, [due], 1, attempt_ids)
            may_start = seating.bytes < BATCH_BYTES
        if seated:
            _, attempt_id, lane = seating.attempts[-1]
            claim = (attempt_id, 1, now)
            watched = watched or bool(agenda.children(job))
        else:
            left_waiting.add(job)
            claim = _UNCLAIMED
        place = (lane, ready_at, run_id, job.id, now, at, at, ORIGIN_TICK)
        new.append((*place, arguments, size, int(watched), *claim))
    if new:
        new_runs.insert_columns(tx, columns_of(_FIELDS, new))


def _is_next(job: Job, pool: Pool, ready_at: int) -> bool:
    """Whether the job's rules let a run start, and no waiting run should go before it."""
    if not job.rules.starts_plainly or job.heads or job.wholes or job.allowance() <= 0:
        return False
    turn = pool.first_turn()
    return turn is None or ready_at <= turn
