"""Attempts that ended without settling their run, and the logs of all attempts."""

from typing import NamedTuple

from sqlalchemy import and_, delete, or_, select, update

from tickwell.v1.types_pb2 import OUTCOME_LOST
from tickwell_scheduler.store.statements import Statement
from tickwell_scheduler.store.tables import attempts, logs
from tickwell_scheduler.store.tx import Tx


class AttemptRow(NamedTuple):
    run_id: int
    id: int
    number: int
    executor: str
    started_at: int
    ended_at: int
    outcome: int
    error: str | None
    traceback: str | None


class LogRow(NamedTuple):
    run_id: int
    attempt_id: int
    position: int
    text: str


_all = select(*(attempts.c[name] for name in AttemptRow._fields))
_insert = Statement(lambda sql: sql.insert(attempts, *AttemptRow._fields, skip_existing=True))
_lost = Statement(
    lambda sql: _all.where(sql.among(attempts.c.run_id, "ids"), attempts.c.outcome == OUTCOME_LOST)
)
_forget = Statement(
    lambda sql: delete(attempts).where(
        sql.among(attempts.c.run_id, "run_ids"), sql.among(attempts.c.id + 0, "ids")
    )
)
_append = Statement(lambda sql: sql.insert(logs, *LogRow._fields, skip_existing=True))


def insert(tx: Tx, rows: list[AttemptRow]) -> None:
    _insert.run(tx, rows=rows)


def lost(tx: Tx, run_ids: list[int]) -> dict[tuple[int, int], AttemptRow]:
    """By the run's id and its own, each attempt that was lost and has not been heard of since."""
    return {(row.run_id, row.id): AttemptRow(*row) for row in _lost.fetch(tx, ids=run_ids)}


def correct(tx: Tx, row: AttemptRow) -> None:
    matching = update(attempts).where(attempts.c.run_id == row.run_id, attempts.c.id == row.id)
    tx.execute(matching.values(row._asdict()))


def forget(tx: Tx, rows: list[AttemptRow]) -> None:
    _forget.run(tx, run_ids=[row.run_id for row in rows], ids=[row.id for row in rows])


def latest(tx: Tx, run_id: int, limit: int) -> list[AttemptRow]:
    """Oldest first."""
    newest = _all.where(attempts.c.run_id == run_id).order_by(attempts.c.id.desc()).limit(limit)
    return [AttemptRow(*row) for row in reversed(tx.execute(newest).all())]


def append_logs(tx: Tx, rows: list[LogRow]) -> None:
    """A chunk that was sent before is ignored."""
    _append.run(tx, rows=rows)


def read_log(tx: Tx, run_id: int, after: tuple[int, int], limit: int) -> list[LogRow]:
    attempt_id, position = after
    rest_of_attempt = and_(logs.c.attempt_id == attempt_id, logs.c.position > position)
    chunks = (
        select(logs)
        .where(logs.c.run_id == run_id, logs.c.attempt_id >= attempt_id)
        .where(or_(logs.c.attempt_id > attempt_id, rest_of_attempt))
        .order_by(logs.c.attempt_id, logs.c.position)
        .limit(limit)
    )
    return [LogRow(*row) for row in tx.execute(chunks)]
