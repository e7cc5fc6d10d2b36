"""For a job that comes after several others: which have succeeded, for each due time."""

from typing import NamedTuple

from sqlalchemy import ColumnElement, and_, bindparam, delete, select

from tickwell_scheduler.store.sql import Sql
from tickwell_scheduler.store.statements import Statement
from tickwell_scheduler.store.tables import joins
from tickwell_scheduler.store.tx import Tx


class JoinRow(NamedTuple):
    job_id: int
    due_at: int
    parent: str
    successes: int
    updated_at: int
    result: str | None


def _chosen(sql: Sql) -> ColumnElement[bool]:
    # The range holds even a planner that ignores the list to a small part of the index.
    near = joins.c.due_at.between(bindparam("first"), bindparam("last"))
    return and_(joins.c.job_id == bindparam("job"), near, sql.among(joins.c.due_at, "times"))


_read = Statement(lambda sql: select(joins).where(_chosen(sql)))
_delete = Statement(lambda sql: delete(joins).where(_chosen(sql)))
_insert = Statement(lambda sql: sql.insert(joins, *JoinRow._fields))


def take(tx: Tx, job_id: int, due_times: list[int]) -> list[JoinRow]:
    """Takes the rows out, for the leader to change and `put` back."""
    chosen = {"job": job_id, "first": min(due_times), "last": max(due_times), "times": due_times}
    rows = [JoinRow(*row) for row in _read.fetch(tx, **chosen)]
    if rows:
        _delete.run(tx, **chosen)
    return rows


def put(tx: Tx, rows: list[JoinRow]) -> None:
    _insert.run(tx, rows=rows)
