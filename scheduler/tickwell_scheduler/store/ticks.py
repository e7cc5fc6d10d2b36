"""Where each job's schedule stands. The caller holds the cluster's row.

The leader keeps a copy, so anyone else who changes it must raise the job's version.
"""

from operator import attrgetter
from typing import NamedTuple

from sqlalchemy import and_, case, delete, exists, select, update

from tickwell.v1.types_pb2 import RUN_STATE_SKIPPED
from tickwell_scheduler.rows import maker
from tickwell_scheduler.store.jobs import JobRow
from tickwell_scheduler.store.statements import Statement
from tickwell_scheduler.store.tables import history, jobs, runs
from tickwell_scheduler.store.tx import Tx

# As a next tick: the clock has gone back, so work it out afresh from `ticked_at`.
REWOUND = 0


class Standing(NamedTuple):
    id: int
    next_tick_at: int | None = None
    last_tick_at: int = 0
    ticked_at: int = 0
    scheduled_at: int = 0
    awaited_run_id: int | None = None
    skip_record_id: int | None = None
    problem: str | None = None


new_standing = maker(Standing)
_fields_of_job = attrgetter(*Standing._fields)
_advance = Statement(lambda sql: sql.update(jobs, *Standing._fields[1:]))


def standing_of(job: JobRow) -> Standing:
    return new_standing(_fields_of_job(job))


def advance(tx: Tx, standings: list[Standing]) -> None:
    _advance.defer(tx, rows=standings)


def rewind(tx: Tx, ticked_after: int, now: int) -> None:
    """Restarts the schedules that were last worked out by a clock that has since gone back."""
    ahead = jobs.c.ticked_at > ticked_after
    # The ticks that they skipped are to come again, and may well have a run this time.
    too_soon = and_(
        history.c.state == RUN_STATE_SKIPPED,
        history.c.ended_at > now,
        history.c.skipped_through > now,
        exists().where(jobs.c.id == history.c.job_id, ahead),
    )
    tx.execute(delete(history).where(too_soon, history.c.due_at > now))
    tx.execute(update(history).where(too_soon).values(skipped_through=now, ended_at=now))

    earlier = case((jobs.c.scheduled_at > now, now), else_=jobs.c.scheduled_at)
    afresh = {"next_tick_at": REWOUND, "ticked_at": now, "skip_record_id": None}
    rewound = update(jobs).where(ahead, jobs.c.awaited_run_id.is_(None))
    tx.execute(rewound.values(scheduled_at=earlier, **afresh))


def with_runs(tx: Tx, ticks: set[tuple[int, int]]) -> set[tuple[int, int]]:
    """Those of the (job id, tick) pairs that have had their run."""
    found: set[tuple[int, int]] = set()
    if ticks:
        job_ids, times = (set(values) for values in zip(*ticks, strict=True))
        for table in (runs, history):  # In this order, so that a run that is ending is not missed.
            pairs = select(table.c.job_id, table.c.tick_at).where(
                table.c.tick_at.between(min(times), max(times)), table.c.job_id.in_(job_ids)
            )
            found.update((job_id, tick) for job_id, tick in tx.execute(pairs))
    return found & ticks
