"""Deletes what is old, a small batch at a time. It never touches an unfinished run."""

from functools import partial

from sqlalchemy import Column, ColumnElement, FromClause, and_, bindparam, delete, or_, select

from tickwell_scheduler.store.statements import Statement
from tickwell_scheduler.store.tables import (
    attempts,
    audit,
    history,
    joins,
    links,
    logs,
    receipts,
    runs,
    sessions,
    throttles,
)
from tickwell_scheduler.store.tx import Tx


def _delete_by(key: Column[int]) -> Statement:
    return Statement(lambda sql: delete(key.table).where(sql.among(key, "ids")))


def _whole_is_gone(table: FromClause) -> ColumnElement[bool]:
    """A shard stays as long as its whole, whose outcome and retry both need it."""
    return select(table.c.id).where(table.c.id == history.c.whole_id).scalar_subquery().is_(None)


_wholes = history.alias("wholes")
_old_runs = (
    select(history.c.id, history.c.ended_at)
    .where(history.c.state == bindparam("in_state"))
    .where(history.c.ended_at >= bindparam("since"), history.c.ended_at < bindparam("before"))
    .where(or_(history.c.key_held_until.is_(None), history.c.key_held_until < bindparam("now")))
    .where(or_(history.c.whole_id.is_(None), and_(*map(_whole_is_gone, (runs, _wholes)))))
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


def _purge_by(age: Column[int], tx: Tx, since: int, *, before: int, limit: int) -> int | None:
    """Gives the `since` for the next batch, or None if this was the last."""
    ages = select(age).where(age.between(since, before))
    last = tx.execute(ages.order_by(age).offset(limit).limit(1)).scalar()
    tx.execute(delete(age.table).where(age.between(since, last or before)))
    return last


purge_joins = partial(_purge_by, joins.c.updated_at)
purge_audit = partial(_purge_by, audit.c.at)
purge_sessions = partial(_purge_by, sessions.c.expires_at)
purge_links = partial(_purge_by, links.c.expires_at)
purge_throttles = partial(_purge_by, throttles.c.drained_at)
