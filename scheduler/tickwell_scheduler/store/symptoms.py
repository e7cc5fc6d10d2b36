"""What the alerts' watch reads. Each query has a limit, and none reads a backlog or old history."""

from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Executable,
    bindparam,
    delete,
    func,
    insert,
    select,
    text,
)

from tickwell.v1.types_pb2 import RUN_STATE_SKIPPED, RUN_STATE_SUCCEEDED
from tickwell_scheduler.store.lanes import BY_LANE, EXECUTOR_NAME, WHOLES
from tickwell_scheduler.store.sql import Sql
from tickwell_scheduler.store.statements import Statement
from tickwell_scheduler.store.tables import TROUBLED, apps, executors, failures, history, jobs, runs
from tickwell_scheduler.store.tx import Tx

MOST = 10_000
_DETAIL = 1000  # Characters.
_LATEST_OF_ALL = 1000
_BY_AGE = "FORCE INDEX (tickwell_history_by_age)"


class Sign(NamedTuple):
    """A run that shows something to be wrong with its job."""

    job_id: int
    run_id: int
    at: int
    detail: str | None = None
    number: int = 1


def _signs(tx: Tx, statement: Statement, **parameters: object) -> list[Sign]:
    return [Sign(*row) for row in tx.paced(statement.fetch(tx, **parameters))]


def _start_of(column: ColumnElement[Any]) -> ColumnElement[str]:
    return func.substr(column, 1, _DETAIL)


@Statement
def _tally(sql: Sql) -> Executable:
    # A shard's failure is told of when its whole fails. `+ 0` keeps a planner on the primary key.
    tallies = (
        select(history.c.job_id, func.count(), func.max(history.c.id), func.max(history.c.ended_at))
        .where(sql.among(history.c.id, "ids"), (history.c.whole_id + 0).is_(None))
        .group_by(history.c.job_id + 0, history.c.job_id)
    )
    return insert(failures).from_select(["job_id", "number", "run_id", "ended_at"], tallies)


def tally_failures(tx: Tx, run_ids: list[int]) -> None:
    """Takes runs that this transaction has failed for good."""
    _tally.run(tx, ids=run_ids)


_any_failure = Statement(lambda _: select(failures.c.id).limit(1))
_tallies = Statement(
    lambda _: (
        select(failures.c.id, failures.c.job_id, failures.c.run_id, failures.c.ended_at)
        .add_columns(_start_of(history.c.error), failures.c.number)
        .outerjoin(history, history.c.id == failures.c.run_id)
        .order_by(failures.c.id)
        .limit(bindparam("limit"))
    )
)
_delete_tallies = Statement(lambda sql: delete(failures).where(sql.among(failures.c.id, "ids")))


def any_failure(tx: Tx) -> bool:
    return bool(_any_failure.fetch(tx))


def take_failures(tx: Tx, limit: int) -> list[Sign]:
    rows = _tallies.fetch(tx, limit=limit)
    _delete_tallies.run(tx, ids=[row.id for row in rows])
    return [Sign(*row[1:]) for row in rows]


_latest = (
    select(history.c.job_id, history.c.ended_at, history.c.whole_id)
    .with_hint(history, _BY_AGE, "mysql")
    .where(history.c.state == RUN_STATE_SUCCEEDED, history.c.ended_at > bindparam("since"))
    .order_by(history.c.ended_at.desc())
    .limit(_LATEST_OF_ALL)
    .subquery()
)
_latest_successes = Statement(
    lambda _: (
        select(_latest.c.job_id, func.max(_latest.c.ended_at))
        .where(_latest.c.whole_id.is_(None))
        .group_by(_latest.c.job_id)
    )
)


def latest_successes(tx: Tx, since: int) -> dict[int, int]:
    """When the jobs of the cluster's latest successes last succeeded. This finds a job whose newest
    runs are always cancelled ones, while older ones succeed."""
    return dict(_latest_successes.fetch(tx, since=since))


_started_before = Statement(
    lambda _: (
        select(runs.c.job_id, runs.c.id, runs.c.claimed_at, EXECUTOR_NAME)
        .with_hint(runs, BY_LANE, "mysql")
        .where(runs.c.lane < WHOLES, runs.c.claimed_at < bindparam("before"))
        .order_by(runs.c.claimed_at)
        .limit(MOST)
    )
)


def started_before(tx: Tx, before: int) -> list[Sign]:
    """Running attempts, the oldest first."""
    return _signs(tx, _started_before, before=before)


_old_ticks = (
    select(runs.c.job_id, runs.c.id, runs.c.tick_at)
    .with_hint(runs, "FORCE INDEX (tickwell_runs_by_tick)", "mysql")
    .where(runs.c.tick_at < bindparam("before"))
    .order_by(runs.c.tick_at)
    .limit(10 * MOST)
    .subquery()
)
_ticked_before = Statement(
    lambda _: (
        select(_old_ticks.c.job_id, func.min(_old_ticks.c.id), func.min(_old_ticks.c.tick_at))
        .group_by(_old_ticks.c.job_id)
        .limit(MOST)
    )
)


def ticked_before(tx: Tx, before: int) -> list[Sign]:
    """Each job's oldest tick whose run has not ended."""
    return _signs(tx, _ticked_before, before=before)


_troubled = Statement(
    lambda _: (
        select(jobs.c.id, history.c.id, history.c.due_at, _start_of(history.c.error))
        .add_columns(_start_of(jobs.c.problem), jobs.c.next_tick_at)
        .outerjoin(history, history.c.id == jobs.c.skip_record_id)
        .where(text(TROUBLED), jobs.c.paused == 0, jobs.c.heir_id.is_(None))
        .limit(MOST)
    )
)


def troubled_schedules(tx: Tx) -> tuple[list[Sign], list[Sign]]:
    """The jobs whose latest tick was skipped, and those whose schedule cannot be evaluated."""
    skipping, broken = [], []
    for job_id, run_id, due_at, why, problem, next_tick in tx.paced(_troubled.fetch(tx)):
        if problem is not None:
            broken.append(Sign(job_id, 0, next_tick or 0, problem))
        elif run_id is not None and next_tick is not None:
            skipping.append(Sign(job_id, run_id, due_at, why))
    return skipping, broken


_skipped_since = Statement(
    lambda _: (
        select(history.c.job_id, history.c.id, history.c.due_at, history.c.error)
        .with_hint(history, _BY_AGE, "mysql")
        .where(history.c.state == RUN_STATE_SKIPPED, history.c.ended_at > bindparam("since"))
        .where(history.c.error == bindparam("why"))
        .limit(MOST)
    )
)


def skipped_since(tx: Tx, since: int, why: str) -> list[Sign]:
    return _signs(tx, _skipped_since, since=since, why=why)


def paused_apps(tx: Tx) -> set[str]:
    return set(tx.execute(select(apps.c.name).where(apps.c.paused != 0)).scalars())


def apps_with_executors(tx: Tx) -> set[str]:
    return set(tx.execute(select(executors.c.app).distinct()).scalars())
