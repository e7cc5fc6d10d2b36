"""Where each job's schedule stands. The caller holds the cluster's row."""

from typing import NamedTuple

from sqlalchemy import bindparam, case, func, null, select, update

from tickwell_scheduler.store.jobs import update_each
from tickwell_scheduler.store.statements import Statement
from tickwell_scheduler.store.tables import history, jobs, runs
from tickwell_scheduler.store.tx import Tx

# As a next tick: the clock has gone back, so work it out afresh.
REWOUND = 0


class Standing(NamedTuple):
    id: int
    next_tick_at: int | None
    look_at: int | None
    last_tick_at: int
    ticked_at: int
    scheduled_at: int
    awaited_run_id: int | None
    skip_record_id: int | None
    problem: str | None


_due = Statement(
    lambda _: (
        select(*(jobs.c[name] for name in Standing._fields))
        .where(jobs.c.look_at <= bindparam("until"))
        .order_by(jobs.c.look_at)
        .limit(bindparam("limit"))
    ),
    Standing,
)
_next_look = Statement(lambda _: select(func.min(jobs.c.look_at)))
_advance = Statement(lambda sql: update_each(sql, *Standing._fields))
_resume_from = Statement(
    lambda sql: update_each(
        sql, "id", "next_tick_at", "look_at", "scheduled_at", "ticked_at", "awaited_run_id"
    )
)
_awaited = Statement(lambda sql: select(jobs.c.awaited_run_id).where(sql.among(jobs.c.id, "ids")))


def due(tx: Tx, until: int, limit: int) -> list[Standing]:
    return _due.fetch(tx, until=until, limit=limit)


def advance(tx: Tx, standings: list[Standing]) -> None:
    _advance.run(tx, rows=standings)


def next_look(tx: Tx) -> int | None:
    first: int | None = _next_look.fetch(tx)[0][0]
    return first


def awaited_runs(tx: Tx, job_ids: list[int]) -> set[int]:
    return {row.awaited_run_id for row in _awaited.fetch(tx, ids=job_ids)}


def count_delays_from(tx: Tx, ends: list[tuple[int, int | None, bool]], now: int) -> None:
    """Takes each job whose awaited run has ended as (id, next tick, whether it is paused)."""
    rows = [(job, tick, None if paused else tick, now, now, None) for job, tick, paused in ends]
    _resume_from.run(tx, rows=rows)


def rewind(tx: Tx, ticked_after: int, now: int) -> None:
    """Restarts the schedules that were last worked out by a clock that has since gone back."""
    earlier = case((jobs.c.scheduled_at > now, now), else_=jobs.c.scheduled_at)
    rewound = update(jobs).where(jobs.c.ticked_at > ticked_after, jobs.c.awaited_run_id.is_(None))
    look_at = case((jobs.c.paused == 0, REWOUND), else_=null())
    tx.execute(
        rewound.values(next_tick_at=REWOUND, look_at=look_at, ticked_at=now, scheduled_at=earlier)
    )


def retry_flagged(tx: Tx) -> None:
    """Lets schedules that could not be evaluated be tried again."""
    flagged = update(jobs).where(jobs.c.problem.is_not(None), jobs.c.paused == 0)
    tx.execute(flagged.values(look_at=jobs.c.next_tick_at))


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
