"""Reads due runs for the leader, and commits their attempts.

The reads lock what they return, so a claim is never made on a stale view of a run. They pass over
runs that someone else has locked, which stay at the head of their lane for a later turn.
"""

from typing import Any, NamedTuple

from sqlalchemy import Executable, bindparam, case, func, select, update

from tickwell_scheduler.rows import maker
from tickwell_scheduler.store import lanes
from tickwell_scheduler.store.sql import Sql
from tickwell_scheduler.store.statements import Statement
from tickwell_scheduler.store.tables import runs
from tickwell_scheduler.store.tx import Arrival, Tx

# Larger arguments are read only for runs that get a slot, so a batch takes bounded memory.
INLINE_SIZE = 2048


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
    context: str | None
    arguments: str | None  # These two are None if the run is large.


due_run = maker(DueRun)
_small = runs.c.size <= INLINE_SIZE
_due = select(
    *(runs.c[name] for name in DueRun._fields[:-2]),
    *(case((_small, runs.c[name])).label(name) for name in DueRun._fields[-2:]),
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


_from_lane = Statement(lambda sql: _in_order(sql, runs.c.lane == bindparam("in_lane")), DueRun)
_from_lanes = Statement(lambda sql: _in_order(sql, sql.among(runs.c.lane, "in_lanes")), DueRun)
_by_id = Statement(
    lambda sql: _due.with_hint(runs, lanes.BY_ID, "mysql").where(sql.among(runs.c.id, "ids")),
    DueRun,
)
_in_full = Statement(
    lambda sql: select(*(runs.c[name] for name in DueRun._fields)).where(
        sql.among(runs.c.id, "ids")
    ),
    DueRun,
)
_watch = Statement(lambda sql: update(runs).where(sql.among(runs.c.id, "ids")).values(watched=1))
_NOW = bindparam("now", type_=runs.c.claimed_at.type)
_claim = Statement(
    lambda sql: sql.update(runs, "attempt_id", "lane").values(
        tries=runs.c.tries + 1, claimed_at=_NOW
    )
)


def lock_due(tx: Tx, heads: list[Arrival], until: int, limit: int) -> list[DueRun]:
    """The first runs of one job's lanes, by priority and then by time."""
    ready_at, run_id = min(head[1:] for head in heads)
    bounds = {"head_at": ready_at, "head_id": run_id, "until": until, "limit": limit}
    if len(heads) == 1:
        return _from_lane.fetch(tx, in_lane=heads[0].lane, **bounds)
    return _from_lanes.fetch(tx, in_lanes=[head.lane for head in heads], **bounds)


def lock_heads(tx: Tx, heads: list[Arrival]) -> dict[int, DueRun]:
    """By id, those of these runs that are still where the leader saw them."""
    seen = set(heads)
    rows = _by_id.fetch(tx, ids=[head.run_id for head in heads])
    return {row.id: row for row in rows if row[:3] in seen}


def count_due(tx: Tx, heads: list[Arrival], by: int, most: int) -> int:
    """How many runs of these lanes were ready by a time, counting no further than `most`."""
    in_lanes = runs.c.lane.in_([head.lane for head in heads])
    ready = runs.c.ready_at.between(min(head.ready_at for head in heads), by)
    due = select(runs.c.id).with_hint(runs, lanes.BY_LANE, "mysql").where(in_lanes, ready)
    return int(
        tx.execute(select(func.count()).select_from(due.limit(most).subquery())).scalar_one()
    )


def filled_in(tx: Tx, due: list[DueRun], most_bytes: int) -> list[DueRun]:
    """The first of these runs that fit in about so many bytes, with their arguments read."""
    if not (large := [index for index, run in enumerate(due) if run[-1] is None]):
        return due
    room, wanted = most_bytes, []
    for index in large:
        if room <= 0:
            due = due[:index]
            break
        wanted.append(due[index].id)
        room -= due[index].size
    read = in_full(tx, wanted)
    return [read.get(run.id, run) for run in due]


def in_full(tx: Tx, run_ids: list[int]) -> dict[int, DueRun]:
    return {row.id: row for row in _in_full.fetch(tx, ids=run_ids)}


@Statement
def _mark_split(sql: Sql) -> Executable:
    split = sql.update(runs, "context")
    return split.values(lane=lanes.WHOLES, claimed_at=_NOW, attempt_id=0, watched=1)


def mark_split(tx: Tx, contexts: list[tuple[int, str]], now: int) -> None:
    """The runs count as running from here on, though on no executor."""
    _mark_split.run(tx, rows=contexts, now=now)


def watch(tx: Tx, run_ids: list[int]) -> None:
    _watch.run(tx, ids=run_ids)


def claim(tx: Tx, attempts: list[tuple[int, int, int]], now: int) -> None:
    """Takes (run id, attempt id, executor's lane) for locked runs."""
    _claim.run(tx, rows=attempts, now=now)
