"""For a job that comes after several others: which have succeeded, for each due time."""

from typing import NamedTuple

from sqlalchemy import Executable, bindparam, delete, select

from tickwell_scheduler.store.statements import Sql, Statement
from tickwell_scheduler.store.tables import joins
from tickwell_scheduler.store.tx import Tx


class JoinRow(NamedTuple):
    job_id: int
    due_at: int
    parent: str
    successes: int
    updated_at: int
    result: str | None


@Statement
def _read(sql: Sql) -> Executable:
    of_job = joins.c.job_id == bindparam("job")
    return select(joins).where(of_job, sql.among(joins.c.due_at, "times"))


@Statement
def _delete(sql: Sql) -> Executable:
    of_job = joins.c.job_id == bindparam("job")
    return delete(joins).where(of_job, sql.among(joins.c.due_at, "times"))


_insert = Statement(lambda sql: sql.insert(joins, *JoinRow._fields))


def take(tx: Tx, job_id: int, due_times: list[int]) -> list[JoinRow]:
    """Takes the rows out, for the leader to change and `put` back."""
    rows = [JoinRow(*row) for row in _read.fetch(tx, job=job_id, times=due_times)]
    _delete.run(tx, job=job_id, times=list({row.due_at for row in rows}))
    return rows


def put(tx: Tx, rows: list[JoinRow]) -> None:
    _insert.run(tx, rows=rows)
