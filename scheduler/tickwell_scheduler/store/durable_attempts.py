"""Finds the attempts of durable executors, and what is stored of them."""

from typing import Any, NamedTuple

from sqlalchemy import Select, func, select, text, tuple_

from tickwell_scheduler.store import lanes
from tickwell_scheduler.store.tables import LOST, attempts, logs, runs
from tickwell_scheduler.store.tx import Tx


class Found(NamedTuple):
    run_id: int
    attempt_id: int
    executor: str


class LogEnd(NamedTuple):
    position: int  # Just past the last chunk, in bytes.
    stored: int  # Characters in all.


def running(tx: Tx, attempt_ids: list[int]) -> list[Found]:
    """It passes over every running run, which spares each claim the upkeep of an index."""
    found = select(runs.c.id, runs.c.attempt_id, lanes.EXECUTOR_NAME).where(
        runs.c.lane < lanes.WHOLES, runs.c.attempt_id.in_(attempt_ids)
    )
    return _found(tx, found.with_hint(runs, lanes.BY_LANE, "mysql"))


def lost(tx: Tx, attempt_ids: list[int]) -> list[Found]:
    found = select(attempts.c.run_id, attempts.c.id, attempts.c.executor)
    return _found(tx, found.where(text(LOST), attempts.c.id.in_(attempt_ids)))


def lock_progress(tx: Tx, run_ids: list[int]) -> dict[int, str | None]:
    """By run. A memo is part of it, and one that is being written is waited for."""
    said = select(runs.c.id, runs.c.progress).where(runs.c.id.in_(run_ids)).order_by(runs.c.id)
    locking = said.with_hint(runs, lanes.BY_ID, "mysql").with_for_update()
    return {row.id: row.progress for row in tx.execute(locking)}


def log_ends(tx: Tx, run_ids: list[int]) -> dict[int, LogEnd]:
    """By attempt."""
    ids = (logs.c.run_id, logs.c.attempt_id)
    sizes = select(*ids, func.max(logs.c.position), func.sum(func.char_length(logs.c.text)))
    grouped = tx.execute(sizes.where(logs.c.run_id.in_(run_ids)).group_by(*ids)).all()
    if not grouped:
        return {}
    stored = {attempt_id: int(size) for _, attempt_id, _, size in grouped}
    last_chunks = select(logs.c.attempt_id, logs.c.position, logs.c.text).where(
        logs.c.run_id.in_(run_ids),
        tuple_(logs.c.attempt_id, logs.c.position).in_([tuple(row[1:3]) for row in grouped]),
    )
    return {
        attempt_id: LogEnd(position + len(chunk.encode()), stored[attempt_id])
        for attempt_id, position, chunk in tx.execute(last_chunks)
    }


def _found(tx: Tx, statement: Select[Any]) -> list[Found]:
    return [Found(*row) for row in tx.execute(statement)]
