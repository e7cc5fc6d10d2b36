"""Finds runs, whether they are unfinished or ended.

A run only ever moves from `runs` to `history`. Reading them in that order misses none.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, Table, bindparam, case, func, null, select, text

from tickwell.v1.types_pb2 import RUN_STATE_RUNNING, RUN_STATE_SUCCEEDED, RUN_STATE_WAITING
from tickwell_scheduler.store import jobs, lanes, tables
from tickwell_scheduler.store.statements import Statement
from tickwell_scheduler.store.tables import history, runs
from tickwell_scheduler.store.tx import Tx

UNFINISHED = frozenset({RUN_STATE_WAITING, RUN_STATE_RUNNING})
_LISTED_ERROR = 1000  # Characters.
_LISTED_CONTEXT = 40  # Enough for the shard's numbers, which come first.


class RunRow(NamedTuple):
    id: int
    job_id: int
    key: str | None
    state: int
    origin: int
    priority: int
    created_at: int
    due_at: int
    ready_at: int | None
    expires_at: int | None
    started_at: int | None
    ended_at: int | None
    skipped_through: int | None
    tries: int
    snoozes: int
    attempt_id: int | None
    executor: str | None
    retry_of: int | None
    retried_as: int | None
    cancel_requested: int | None
    whole_id: int | None
    progress: str | None
    context: str | None
    error: str | None
    arguments: str | None
    result: str | None


@dataclass(frozen=True)
class RunQuery:
    reach: jobs.Reach = None
    job_id: int | None = None
    states: frozenset[int] = field(default_factory=frozenset)
    key: str = ""
    due_from: int = 0
    due_before: int = 0
    error_contains: str = ""
    not_retried: bool = False
    whole_id: int = 0


def _select(table: Table, *, full: bool, **also: Any) -> Select[Any]:
    values: dict[str, Any] = {name: table.c.get(name, null()) for name in RunRow._fields}
    if table is runs:
        waiting = runs.c.executor.is_(None)
        values["state"] = case((waiting, RUN_STATE_WAITING), else_=RUN_STATE_RUNNING)
        values["ready_at"] = case((waiting, runs.c.ready_at))
        values["started_at"] = case(
            (waiting, null()),
            (runs.c.ready_at > runs.c.claimed_at, runs.c.ready_at),
            else_=runs.c.claimed_at,
        )
    if not full:
        error = func.substr(table.c.error, 1, _LISTED_ERROR)
        values |= {"arguments": null(), "result": null(), "error": error}
        values["context"] = func.substr(table.c.context, 1, _LISTED_CONTEXT)
    return select(*(value.label(name) for name, value in (values | also).items()))


def _by_id(table: Table, *, full: bool, lock: bool = False) -> Statement:
    rows = _select(table, full=full)
    rows = rows.order_by(table.c.id).with_for_update() if lock else rows
    return Statement(lambda sql: rows.where(sql.among(table.c.id, "ids")))


_LISTED = {table: _select(table, full=False) for table in (runs, history)}
_BY_ID = {full: [_by_id(table, full=full) for table in (runs, history)] for full in (False, True)}
_lock_ended = _by_id(history, full=True, lock=True)
_unfinished = Statement(lambda sql: select(runs.c.id).where(sql.among(runs.c.id, "ids")))
_with_live_shards = Statement(
    lambda sql: (
        select(runs.c.whole_id)
        .distinct()
        .where(runs.c.whole_id.is_not(None), sql.among(runs.c.whole_id, "ids"))
    )
)
_result_sizes = Statement(
    lambda sql: select(history.c.id, func.length(history.c.result).label("size")).where(
        sql.among(history.c.id, "ids")
    )
)
_results = Statement(
    lambda sql: select(history.c.id, history.c.result).where(sql.among(history.c.id, "ids"))
)


def by_id(tx: Tx, ids: list[int], *, full: bool = False) -> dict[int, RunRow]:
    """Unless `full`, without arguments and results, and with errors shortened."""
    found: dict[int, RunRow] = {}
    for statement in _BY_ID[full]:
        rows = statement.fetch(tx, ids=[run_id for run_id in ids if run_id not in found])
        found |= {row.id: RunRow(*row) for row in rows}
    return found


def ended_by_id(tx: Tx, ids: list[int]) -> list[RunRow]:
    return [RunRow(*row) for row in _BY_ID[False][-1].fetch(tx, ids=ids)]


def lock_ended(tx: Tx, ids: list[int]) -> list[RunRow]:
    return [RunRow(*row) for row in _lock_ended.fetch(tx, ids=ids)]


def unfinished(tx: Tx, ids: list[int]) -> set[int]:
    return {row.id for row in _unfinished.fetch(tx, ids=ids)}


def split_and_unfinished(tx: Tx, whole_ids: list[int]) -> set[int]:
    """Those of these wholes that still have a shard to wait for."""
    return {row.whole_id for row in _with_live_shards.fetch(tx, ids=whole_ids)}


def ended_shards(tx: Tx, whole_id: int) -> list[RunRow]:
    """With their results, but not their arguments."""
    shards = _select(history, full=False, result=history.c.result)
    return [RunRow(*row) for row in tx.execute(shards.where(history.c.whole_id == whole_id))]


def results(tx: Tx, ids: list[int]) -> dict[int, str | None]:
    return {row.id: row.result for row in _results.fetch(tx, ids=ids)}


def result_sizes(tx: Tx, ids: list[int]) -> dict[int, int]:
    return {row.id: row.size or 0 for row in _result_sizes.fetch(tx, ids=ids)}


def page(tx: Tx, query: RunQuery, before: int | None, limit: int) -> list[RunRow]:
    """Runs that match, newest first."""
    found: dict[int, RunRow] = {}
    for table, place in _places(query):
        rows = _LISTED[table].where(*place, *_conditions(table, query))
        if before is not None:
            rows = rows.where(table.c.id < before)
        newest = tx.execute(rows.order_by(table.c.id.desc()).limit(limit))
        found |= {row.id: RunRow(*row) for row in newest}
    return [found[run_id] for run_id in sorted(found, reverse=True)[:limit]]


def _places(query: RunQuery) -> list[tuple[Table, list[Any]]]:
    """Where the runs may be, each place being one range of an index."""
    states = query.states
    places: list[tuple[Table, list[Any]]] = []
    if not states or RUN_STATE_WAITING in states:
        if query.job_id is None or query.key or query.whole_id:
            places.append((runs, [runs.c.executor.is_(None)]))
        else:
            places.append((runs, [lanes.lanes_of(query.job_id)]))
            places.append((runs, [runs.c.lane == lanes.SUCCESSORS]))
    if not states or RUN_STATE_RUNNING in states:
        places.append((runs, [runs.c.lane < 0]))
    if not states:
        places.append((history, []))
    for state in states - UNFINISHED:
        indexed = [] if state == RUN_STATE_SUCCEEDED else [text(tables.UNSUCCESSFUL)]
        places.append((history, [history.c.state == state, *indexed]))
    return places


def _conditions(table: Table, query: RunQuery) -> list[ColumnElement[bool]]:
    conditions = [table.c.whole_id == (query.whole_id or None)]
    if query.job_id is not None:
        # A key is the narrower of the two, and `+ 0` keeps the planner to its index.
        conditions.append((table.c.job_id + 0 if query.key else table.c.job_id) == query.job_id)
    elif query.reach is not None:
        reached = select(tables.jobs.c.id).where(jobs.within(query.reach))
        conditions.append(table.c.job_id.in_(reached))
    if query.key:
        conditions.append(table.c.key == query.key)
    if query.due_from:
        conditions.append(table.c.due_at >= query.due_from)
    if query.due_before:
        conditions.append(table.c.due_at < query.due_before)
    if query.error_contains:
        conditions.append(table.c.error.icontains(query.error_contains, autoescape=True))
    if query.not_retried and table is history:
        conditions.append(history.c.retried_as.is_(None))
    return conditions


def latest_with_key(tx: Tx, job_id: int, key: str) -> int | None:
    """The id of the run that has the key, or its successor's, or else of the last that had it."""
    live = tx.execute(_with_key(runs).order_by(runs.c.is_successor.desc()), job=job_id, key=key)
    return live.scalar() or last_ended_with_key(tx, job_id, key)


def last_ended_with_key(tx: Tx, job_id: int, key: str) -> int | None:
    return tx.execute(_last_ended_with_key, job=job_id, key=key).scalar()


def _with_key(table: Table) -> Select[Any]:
    having = (table.c.key == bindparam("key"), table.c.job_id + 0 == bindparam("job"))
    return select(table.c.id).where(*having).limit(1)


_last_ended_with_key = _with_key(history).order_by(history.c.id.desc())
