"""The latest ended runs of many jobs at once. Each job costs a look into one index."""

from typing import Any, NamedTuple

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Executable,
    FromClause,
    any_,
    bindparam,
    func,
    literal_column,
    select,
    true,
    tuple_,
)
from sqlalchemy.dialects.postgresql import array

from tickwell.v1.types_pb2 import RUN_STATE_FAILED, RUN_STATE_SUCCEEDED
from tickwell_scheduler.store.sql import Sql
from tickwell_scheduler.store.statements import Statement
from tickwell_scheduler.store.tables import attempts, history
from tickwell_scheduler.store.tx import Tx

JUDGED_BY = 10  # A job is failing if, among so many runs, a failure is newer than any success.
_BY_JOB = "FORCE INDEX (tickwell_history_by_job)"
_ended = history.alias("ended")


class EndedRow(NamedTuple):
    job_id: int
    id: int
    state: int
    due_at: int
    started_at: int | None
    ended_at: int


def _newest(
    sql: Sql, given: FromClause, field: str, *where: Any, skip: Any = None, of: FromClause = _ended
) -> ColumnElement[Any]:
    same_job = of.c.job_id == given.c.job_id
    if sql.dialect == "postgresql":  # Or it may walk the whole table, hoping to meet the job.
        same_job = of.c.job_id == any_(array([given.c.job_id]))
    return (
        select(of.c[field])
        .with_hint(of, _BY_JOB, "mysql")
        .where(same_job, *where)
        .order_by(of.c.job_id.desc(), of.c.id.desc())
        .offset(skip)
        .limit(1)
        .correlate(given)
        .scalar_subquery()
    )


def _floors(sql: Sql, *where: Any) -> Executable:
    given = sql.rows(history.c.job_id)
    return select(given.c.job_id, _newest(sql, given, "id", *where, skip=bindparam("skip")))


_BEFORE = _ended.c.id < bindparam("before", type_=BigInteger)
_RARELY = _ended.c.state != literal_column(str(RUN_STATE_SUCCEEDED))  # As the index has it.
_NO_SHARD = (_ended.c.whole_id + 0).is_(None)
_floors_of_all = Statement(lambda sql: _floors(sql, _BEFORE))
_floors_in_state = Statement(
    lambda sql: _floors(sql, _BEFORE, _RARELY, _ended.c.state == bindparam("in_state"))
)
_floors_without_shards = Statement(lambda sql: _floors(sql, _NO_SHARD))


def floors(
    tx: Tx, job_ids: list[int], state: int | None, before: int, depth: int
) -> dict[int, int]:
    """For each job that has so many below `before`, the id of its `depth`-th newest run."""
    statement = _floors_in_state if state else _floors_of_all
    rows = [(job_id,) for job_id in job_ids]
    found = statement.fetch(tx, rows=rows, before=before, skip=depth - 1, in_state=state)
    return {job_id: floor for job_id, floor in found if floor}


@Statement
def _since(sql: Sql) -> Executable:
    given = sql.rows(history.c.job_id, history.c.id)
    last_attempt = select(attempts.c.started_at).where(
        attempts.c.run_id == _ended.c.id, attempts.c.id == _ended.c.attempt_id
    )
    fields: dict[str, Any] = {name: _ended.c[name] for name in EndedRow._fields}
    fields["started_at"] = func.coalesce(_ended.c.started_at, last_attempt.scalar_subquery()).label(
        "started_at"
    )
    runs = select(*fields.values()).where(_NO_SHARD)
    if sql.dialect != "postgresql":
        latest = (_ended.c.job_id == given.c.job_id, _ended.c.id >= given.c.id)
        return runs.select_from(given).with_hint(_ended, _BY_JOB, "mysql").where(*latest)
    # The same, in a form that only the one index can serve. The offset keeps the planner from
    # making a join of it, for which it may read all of history.
    from_floor = tuple_(_ended.c.job_id, _ended.c.id) >= tuple_(given.c.job_id, given.c.id)
    of_one = runs.where(_ended.c.job_id <= given.c.job_id, from_floor).offset(0).lateral()
    return select(of_one).select_from(given.join(of_one, true()))


def recent(tx: Tx, job_ids: list[int], count: int) -> dict[int, list[EndedRow]]:
    """By job, the most recently made first, without shards."""
    oldest = _floors_without_shards.fetch(tx, rows=[(each,) for each in job_ids], skip=count - 1)
    found: dict[int, list[EndedRow]] = {job_id: [] for job_id in job_ids}
    for row in _since.fetch(tx, rows=[(job_id, floor or 0) for job_id, floor in oldest]):
        found[row[0]].append(EndedRow(*row))
    return {job_id: sorted(rows, reverse=True)[:count] for job_id, rows in found.items()}


def last_successes(tx: Tx, job_ids: list[int], among: int) -> dict[int, int]:
    """When each job last succeeded, if that was among so many of its latest runs; or else 0."""
    return {
        job_id: max((run.ended_at for run in runs if run.state == RUN_STATE_SUCCEEDED), default=0)
        for job_id, runs in recent(tx, job_ids, among).items()
    }


def is_failing(latest: list[EndedRow]) -> bool:
    states = (run.state for run in latest[:JUDGED_BY])
    telling = (state for state in states if state in (RUN_STATE_SUCCEEDED, RUN_STATE_FAILED))
    return next(telling, None) == RUN_STATE_FAILED


@Statement
def _last_not_succeeded(sql: Sql) -> Executable:
    given = sql.rows(history.c.job_id)
    state = _newest(sql, given, "state", _NO_SHARD)
    return select(given.c.job_id, state).where(state != RUN_STATE_SUCCEEDED)


@Statement
def _failed_before_that(sql: Sql) -> Executable:
    given = sql.rows(history.c.job_id)
    floor = func.coalesce(_newest(sql, given, "id", _NO_SHARD, skip=JUDGED_BY - 1), 0)
    judged = history.alias("judged")
    telling = (judged.c.state + 0).in_([RUN_STATE_SUCCEEDED, RUN_STATE_FAILED])
    where = (telling, judged.c.id >= floor, (judged.c.whole_id + 0).is_(None))
    state = _newest(sql, given, "state", *where, of=judged)
    return select(given.c.job_id).where(state == RUN_STATE_FAILED)


def failing(tx: Tx, job_ids: list[int]) -> set[int]:
    """Those of which `is_failing` is true, without reading their runs."""
    last = _last_not_succeeded.fetch(tx, rows=[(job_id,) for job_id in job_ids])
    unclear = [(job_id,) for job_id, state in last if state != RUN_STATE_FAILED]
    found = {job_id for job_id, state in last if state == RUN_STATE_FAILED}
    return found | {row[0] for row in _failed_before_that.fetch(tx, rows=unclear)}


def with_failures(tx: Tx, since: int, most: int) -> set[int] | None:
    """The jobs of the runs that have failed since a time; None if those are more than `most`."""
    failures = (
        select(history.c.job_id)
        .with_hint(history, "FORCE INDEX (tickwell_history_by_age)", "mysql")
        .where(history.c.state == RUN_STATE_FAILED, history.c.ended_at >= since)
    )
    job_ids = tx.execute(failures.limit(most + 1)).scalars().all()
    return None if len(job_ids) > most else set(job_ids)
