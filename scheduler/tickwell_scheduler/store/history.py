"""Moves runs from the live table to history, and keeps what is written there directly."""

from collections.abc import Callable
from operator import itemgetter
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Executable,
    Select,
    bindparam,
    case,
    delete,
    exists,
    func,
    insert,
    literal,
    null,
    select,
    update,
)

from tickwell.v1.types_pb2 import (
    ORIGIN_TICK,
    RUN_STATE_FAILED,
    RUN_STATE_SKIPPED,
    RUN_STATE_SUCCEEDED,
)
from tickwell_scheduler.error_groups import group_of
from tickwell_scheduler.store import notices, symptoms
from tickwell_scheduler.store.lanes import EXECUTOR_NAME, IS_WAITING, WHOLES
from tickwell_scheduler.store.runs import with_keys
from tickwell_scheduler.store.shapes import MANY, counts_up
from tickwell_scheduler.store.sql import Fields, Sql
from tickwell_scheduler.store.statements import Statement
from tickwell_scheduler.store.tables import history, runs
from tickwell_scheduler.store.tx import Tx

_COUNTED = {"preserve_rowcount": True}
_Changes = dict[str, ColumnElement[Any]]


class Ending(NamedTuple):
    id: int
    ended_at: int
    state: int
    error: str | None
    result: str | None = None
    error_group: int | None = None  # `end` sets it.


class Success(NamedTuple):
    id: int
    ended_at: int
    attempt_id: int
    started_at: int
    result: str | None
    executor: str | None  # It is looked up if it is not known.


class Stillborn(NamedTuple):
    """A run that ends in the transaction that makes it."""

    id: int
    job_id: int
    created_at: int
    ended_at: int
    due_at: int
    origin: int
    state: int
    error: str | None
    arguments: str = "{}"
    priority: int = 0
    key: str | None = None
    skipped_through: int | None = None
    whole_id: int | None = None
    context: str | None = None
    result: str | None = None


class KeyHolder(NamedTuple):
    key: str
    id: int
    state: int
    due_at: int


def _move(
    sql: Sql,
    fields: tuple[str, ...],
    changes: _Changes,
    only: Callable[[Fields], list[ColumnElement[bool]]] = lambda _: [],
) -> Executable:
    given, same_run = sql.matched(runs.c.id, *(history.c[name] for name in fields[1:]))
    values: _Changes = {column.name: column for column in runs.c if column.name in history.c}
    values |= {name: given[name] for name in fields[1:]} | changes
    if "executor" in given:
        values["executor"] = func.coalesce(given.executor, EXECUTOR_NAME)
    values["key_held_until"] = given.ended_at + runs.c.unique_for
    matching = [same_run, *only(given)]
    labelled = [value.label(name) for name, value in values.items()]
    if sql.dialect == "postgresql":
        source = select(delete(runs).where(*matching).returning(*labelled).cte("moved"))
    else:
        source = select(*labelled).select_from(*sql.tables).where(*matching)
        source = source.with_for_update(of=runs)
    return insert(history).from_select(list(values), source).execution_options(**_COUNTED)


_WHOLES_START = case((runs.c.lane == WHOLES, runs.c.claimed_at))
_end = Statement(lambda sql: _move(sql, Ending._fields, {"started_at": _WHOLES_START}))
_SUCCEEDED: _Changes = {"state": literal(RUN_STATE_SUCCEEDED), "error": null()}
_succeed = Statement(lambda sql: _move(sql, Success._fields, _SUCCEEDED))
_succeed_plainly = Statement(
    lambda sql: _move(
        sql,
        Success._fields,
        _SUCCEEDED,
        only=lambda given: [
            runs.c.attempt_id == given.attempt_id,
            ~IS_WAITING,
            runs.c.successor_id.is_(None),
            runs.c.watched == 0,
        ],
    )
)
_delete_moved = Statement(
    lambda sql: delete(runs).where(
        sql.among(runs.c.id, "ids"), exists().where(history.c.id == runs.c.id)
    )
)
_delete = Statement(lambda sql: delete(runs).where(sql.among(runs.c.id, "ids")))
_delete_before = Statement(
    lambda _: delete(runs).where(runs.c.id >= bindparam("first"), runs.c.id < bindparam("last"))
)
_insert = Statement(lambda sql: sql.insert(history, *Stillborn._fields))


def _run_move(tx: Tx, statement: Statement, rows: list[Ending] | list[Success]) -> int:
    in_order = sorted(rows, key=itemgetter(0))  # They may form a stretch.
    moved = statement.run(tx, rows=in_order)
    if moved and tx.dialect != "postgresql":
        _delete_copied(tx, [row[0] for row in in_order], every_one=moved == len(rows))
    tx.ended_runs |= moved > 0
    return moved


def _delete_copied(tx: Tx, ids: list[int], *, every_one: bool) -> None:
    if every_one and len(ids) >= MANY and counts_up(ids):
        # MySQL locks the row that follows a range, so the last goes by itself.
        _delete_before.run(tx, first=ids[0], last=ids[-1])
        ids = ids[-1:]
    (_delete if every_one else _delete_moved).run(tx, ids=ids)


def end(tx: Tx, endings: list[Ending]) -> None:
    """Ends runs that this transaction has locked."""
    tx.run_states += notices.leave_for_watched(tx, {each.id: each.state for each in endings})
    _run_move(
        tx, _end, [_grouped(each) if each.state == RUN_STATE_FAILED else each for each in endings]
    )
    symptoms.tally_failures(tx, [each.id for each in endings if each.state == RUN_STATE_FAILED])


def _grouped(failure: Ending) -> Ending:
    return failure._replace(error_group=group_of(failure.error or ""))


def succeed(tx: Tx, successes: list[Success]) -> None:
    """Ends runs that this transaction has locked."""
    notices.leave_for_watched(tx, {success.id: RUN_STATE_SUCCEEDED for success in successes})
    _run_move(tx, _succeed, successes)


def succeed_plainly(tx: Tx, successes: list[Success]) -> int:
    """Ends, without reading them, the runs whose current attempt this is and whose end nothing
    waits for. Gives their number."""
    return _run_move(tx, _succeed_plainly, successes)


def succeed_late(tx: Tx, success: Success, executor: str) -> bool:
    """Settles an ended run whose last attempt was given up for lost, unless it has been cancelled
    or retried."""
    settled = update(history).where(
        history.c.id == success.id,
        history.c.attempt_id == success.attempt_id,
        history.c.retried_as.is_(None),
        history.c.cancel_requested == 0,
    )
    values = success._asdict() | _SUCCEEDED | {"executor": executor, "error_group": None}
    if changed := tx.execute(settled.values(values)).rowcount > 0:
        notices.leave(tx, {success.id: RUN_STATE_SUCCEEDED})
    return changed


def record(tx: Tx, rows: list[Stillborn]) -> None:
    _insert.run(tx, rows=rows)
    # A shard that is written here had succeeded before, in the run that its whole retries.
    tx.run_states += [(row.job_id, row.state) for row in rows if not row.whole_id]


def skipped(run_id: int, job_id: int, ticks: tuple[int, int], why: str, now: int) -> Stillborn:
    """The record of a stretch of ticks that get no run."""
    first, last = ticks
    return Stillborn(
        run_id, job_id, now, now, first, ORIGIN_TICK, RUN_STATE_SKIPPED, why, skipped_through=last
    )


_extend_skips = Statement(
    lambda sql: sql.update(history, "skipped_through").values(ended_at=bindparam("now"))
)


def extend_skips(tx: Tx, records: list[tuple[int, int]], now: int) -> None:
    """Takes (a skipped record's id, the last tick that it now covers)."""
    _extend_skips.run(tx, rows=records, now=now)


def _holding_keys(sql: Sql) -> Select[Any]:
    # `+ 0` keeps a planner from reading the job's whole history instead of the keys'.
    return (
        select(*(history.c[name] for name in KeyHolder._fields))
        .with_hint(history, "FORCE INDEX (tickwell_history_by_held_key)", "mysql")
        .where(sql.among(history.c.key, "keys"), history.c.job_id + 0 == bindparam("job"))
        .where(history.c.key_held_until > bindparam("now"))
    )


_key_holders = Statement(_holding_keys)
_any_key_in_use = Statement(
    lambda sql: select(with_keys(sql).exists() | _holding_keys(sql).exists())
)


def any_key_in_use(tx: Tx, job_id: int, keys: list[str], now: int) -> bool:
    """By a run that is unfinished, or that has ended and still holds it. It locks nothing."""
    return bool(_any_key_in_use.fetch(tx, job=job_id, keys=keys, now=now)[0][0])


def key_holders(tx: Tx, job_id: int, keys: list[str], now: int) -> list[KeyHolder]:
    """Ended runs that still hold one of the keys, oldest first."""
    rows = _key_holders.fetch(tx, job=job_id, keys=keys, now=now)
    return sorted((KeyHolder(*row) for row in rows), key=lambda holder: holder.id)


_link_retries = Statement(lambda sql: sql.update(history, "retried_as"))


def link_retries(tx: Tx, links: list[tuple[int, int]]) -> None:
    """Takes (ended run, its retry)."""
    _link_retries.run(tx, rows=links)
