"""Deletes what is old, a small batch at a time. It never touches an unfinished run."""

from sqlalchemy import Column, bindparam, delete, or_, select

from tickwell_scheduler.store.statements import Statement
from tickwell_scheduler.store.tables import attempts, history, logs, receipts
from tickwell_scheduler.store.tx import Tx


def _delete_by(key: Column[int]) -> Statement:
    return Statement(lambda sql: delete(key.table).where(sql.among(key, "ids")))


_old_runs = (
    select(history.c.id, history.c.ended_at)
    .where(history.c.state == bindparam("in_state"))
    .where(history.c.ended_at >= bindparam("since"), history.c.ended_at < bindparam("before"))
    .where(or_(history.c.key_held_until.is_(None), history.c.key_held_until < bindparam("now")))
    .order_by(history.c.ended_at)
    .limit(bindparam("limit"))
)
_delete_runs = [_delete_by(key) for key in (logs.c.run_id, attempts.c.run_id, history.c.id)]
_old_receipts = (
    select(receipts.c.id, receipts.c.created_at)
    .where(receipts.c.created_at >= bindparam("since"), receipts.c.created_at < bindparam("before"))
    .order_by(receipts.c.created_at)
    .limit(bindparam("limit"))
)
_delete_receipts = _delete_by(receipts.c.id)


def purge_runs(tx: Tx, since: int, *, state: int, before: int, now: int, limit: int) -> int | None:
    """Gives the `since` for the next batch, or None if this was the last."""
    old = tx.execute(_old_runs, in_state=state, since=since, before=before, now=now, limit=limit)
    rows = old.all()
    for statement in _delete_runs:
        statement.run(tx, ids=[row.id for row in rows])
    return rows[-1].ended_at if len(rows) == limit else None


def purge_receipts(tx: Tx, since: int, *, before: int, limit: int) -> int | None:
    """Gives the `since` for the next batch, or None if this was the last."""
    rows = tx.execute(_old_receipts, since=since, before=before, limit=limit).all()
    _delete_receipts.run(tx, ids=[row.id for row in rows])
    return rows[-1].created_at if len(rows) == limit else None
