"""Finds runs, whether they are unfinished or ended.

A run only ever moves from `runs` to `history`. Reading them in that order misses none.
"""

from typing import Any, NamedTuple

from sqlalchemy import Executable, Select, Table, bindparam, case, func, null, select

from tickwell.v1.types_pb2 import RUN_STATE_RUNNING, RUN_STATE_WAITING
from tickwell_scheduler.store import lanes
from tickwell_scheduler.store.sql import Sql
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
    attempt_id: int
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


def _select(table: Table, *, full: bool, **also: Any) -> Select[Any]:
    values: dict[str, Any] = {name: table.c.get(name, null()) for name in RunRow._fields}
    if table is runs:
        waiting, values["executor"] = lanes.IS_WAITING, lanes.EXECUTOR_NAME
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


LISTED = {table: _select(table, full=False) for table in (runs, history)}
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


@Statement
def _ended_keys(sql: Sql) -> Executable:
    given = sql.rows(history.c.key)
    having = (history.c.key == given.c.key, history.c.job_id + 0 == bindparam("job"))
    any_one = select(history.c.id).where(*having).limit(1).correlate(given).scalar_subquery()
    return select(given.c.key).where(any_one.is_not(None))


def ended_keys(tx: Tx, job_id: int, keys: list[str]) -> set[str]:
    """Those of the keys that an ended run of the job has."""
    return {row[0] for row in _ended_keys.fetch(tx, job=job_id, rows=[(key,) for key in keys])}
