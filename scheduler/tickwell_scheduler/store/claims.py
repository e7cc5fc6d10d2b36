"""Reads due runs for the leader, and commits their attempts.

The reads lock what they return, so a claim is never made on a stale view of a run. They pass over
runs that someone else has locked, which stay at the head of their lane for a later turn.
"""

from typing import Any, NamedTuple, cast

from sqlalchemy import Executable, bindparam, case, select, update

from tickwell_scheduler.store import lanes
from tickwell_scheduler.store.statements import Sql, Statement
from tickwell_scheduler.store.tables import runs
from tickwell_scheduler.store.tx import Arrival, Tx

# Larger arguments are read only for runs that get a slot, so a batch takes bounded memory.
INLINE_ARGUMENTS = 2048


class DueRun(NamedTuple):
    lane: int
    ready_at: int
    id: int
    due_at: int
    expires_at: int | None
    tries: int
    snoozes: int
    key: str | None
    size: int
    arguments: str | None


_due = select(
    *(runs.c[name] for name in DueRun._fields[:-1]),
    case((runs.c.size <= INLINE_ARGUMENTS, runs.c.arguments)).label("arguments"),
).with_for_update(skip_locked=True)


_head_at = bindparam("head_at", type_=runs.c.ready_at.type)
_head_id = bindparam("head_id", type_=runs.c.id.type)


def _in_order(sql: Sql, in_lanes: Any) -> Executable:
    return (
        _due.with_hint(runs, lanes.BY_LANE, "mysql")
        .where(in_lanes, runs.c.ready_at <= bindparam("until"))
        .where(lanes.at_or_after(sql, runs, _head_at, _head_id))
        .order_by(runs.c.lane, runs.c.ready_at, runs.c.id)
        .limit(bindparam("limit"))
    )


_from_lane = Statement(lambda sql: _in_order(sql, runs.c.lane == bindparam("in_lane")))
_from_lanes = Statement(lambda sql: _in_order(sql, sql.among(runs.c.lane, "in_lanes")))
_by_id = Statement(
    lambda sql: _due.with_hint(runs, lanes.BY_ID, "mysql").where(sql.among(runs.c.id, "ids"))
)
_arguments = Statement(
    lambda sql: select(runs.c.id, runs.c.arguments).where(sql.among(runs.c.id, "ids"))
)


@Statement
def _claim(sql: Sql) -> Executable:
    given = sql.rows(runs.c.id, runs.c.attempt_id, runs.c.lane, runs.c.executor)
    return (
        update(runs)
        .where(sql.joins(runs.c.id, given.c.id))
        .values(attempt_id=given.c.attempt_id, lane=given.c.lane, executor=given.c.executor)
        .values(tries=runs.c.tries + 1, claimed_at=bindparam("now"))
    )


def lock_due(tx: Tx, heads: list[Arrival], until: int, limit: int) -> list[DueRun]:
    """The first runs of one job's lanes, by priority and then by time."""
    ready_at, run_id = min(head[1:] for head in heads)
    bounds = {"head_at": ready_at, "head_id": run_id, "until": until, "limit": limit}
    if len(heads) == 1:
        rows = _from_lane.fetch(tx, in_lane=heads[0].lane, **bounds)
    else:
        rows = _from_lanes.fetch(tx, in_lanes=[head.lane for head in heads], **bounds)
    return cast(list[DueRun], rows)


def lock_heads(tx: Tx, heads: list[Arrival]) -> dict[int, DueRun]:
    """By id, those of these runs that are still where the leader saw them."""
    seen = set(heads)
    rows = cast(list[DueRun], _by_id.fetch(tx, ids=[head.run_id for head in heads]))
    return {row.id: row for row in rows if row[:3] in seen}


def large_arguments(tx: Tx, run_ids: list[int]) -> dict[int, str]:
    return {row.id: row.arguments for row in _arguments.fetch(tx, ids=run_ids)}


def claim(tx: Tx, attempts: list[tuple[int, int, int, str]], now: int) -> None:
    """Takes (run id, attempt id, executor's lane, executor's name) for locked runs."""
    _claim.run(tx, rows=attempts, now=now)
