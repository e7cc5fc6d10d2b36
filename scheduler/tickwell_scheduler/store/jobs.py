"""Jobs, and where their schedules stand.

Only a transaction that holds the cluster's row writes here, so job rows need no locks.
"""

from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Executable,
    and_,
    bindparam,
    case,
    false,
    func,
    or_,
    select,
    true,
    update,
)

from tickwell_scheduler.store import cluster
from tickwell_scheduler.store.statements import Sql, Statement
from tickwell_scheduler.store.tables import jobs
from tickwell_scheduler.store.tx import Tx

# As a next tick: the clock has gone back, so work it out afresh.
REWOUND = 0

# Pairs of an app and one of its jobs, or None for all of them. None in place of the list is all.
Reach = list[tuple[str, str | None]] | None


class JobRow(NamedTuple):
    id: int
    app: str
    name: str
    definition: str
    version: int
    generation: int
    paused: int
    created_at: int
    scheduled_at: int
    ticked_at: int
    last_tick_at: int
    next_tick_at: int | None
    problem: str | None


class Progress(NamedTuple):
    """Where a job's schedule stands after its ticks were made."""

    id: int
    next_tick_at: int | None
    last_tick_at: int
    problem: str | None


_all = select(*(jobs.c[name] for name in JobRow._fields))
_in_app = jobs.c.app == bindparam("in_app")
_ticking = jobs.c.ticking == 1

_ids_by_name = Statement(
    lambda sql: select(jobs.c.name, jobs.c.id).where(_in_app, sql.among(jobs.c.name, "names"))
)
_by_name = Statement(lambda sql: _all.where(_in_app, sql.among(jobs.c.name, "names")))
_by_id = Statement(lambda sql: _all.where(sql.among(jobs.c.id, "ids")))
_create = Statement(
    lambda sql: sql.insert(jobs, "app", "name", "definition", "version", "created_at")
)
_changed = (
    _all.where(jobs.c.version >= bindparam("seen"))
    .where(or_(jobs.c.version > bindparam("seen"), jobs.c.id > bindparam("after")))
    .order_by(jobs.c.version, jobs.c.id)
    .limit(bindparam("limit"))
)
_due = (
    _all.where(_ticking, jobs.c.next_tick_at <= bindparam("until"))
    .order_by(jobs.c.next_tick_at)
    .limit(bindparam("limit"))
)
_next_tick = select(func.min(jobs.c.next_tick_at)).where(_ticking)


def _update_each(sql: Sql, *names: str, **also: Any) -> Executable:
    given = sql.rows(*(jobs.c[name] for name in names))
    paused = given.c.paused if "paused" in names else jobs.c.paused
    return (
        update(jobs)
        .where(sql.joins(jobs.c.id, given.c.id))
        .values({name: given.c[name] for name in names if name != "id"} | also)
        .values(ticking=case((and_(paused == 0, given.c.problem.is_(None)), 1), else_=0))
    )


_save = Statement(lambda sql: _update_each(sql, *JobRow._fields))
_advance = Statement(lambda sql: _update_each(sql, *Progress._fields, ticked_at=bindparam("now")))


def ids_by_name(tx: Tx, app: str, names: list[str]) -> dict[str, int]:
    return {row.name: row.id for row in _ids_by_name.fetch(tx, in_app=app, names=names)}


def by_name(tx: Tx, app: str, names: list[str]) -> dict[str, JobRow]:
    return {row.name: JobRow(*row) for row in _by_name.fetch(tx, in_app=app, names=names)}


def by_id(tx: Tx, ids: set[int]) -> dict[int, JobRow]:
    return {row.id: JobRow(*row) for row in _by_id.fetch(tx, ids=list(ids))}


def create_missing(tx: Tx, app: str, names: list[str], now: int) -> None:
    """Makes jobs with an empty definition, for an executor to declare."""
    version = cluster.next_jobs_version(tx)
    known = ids_by_name(tx, app, names)
    _create.run(tx, rows=[(app, name, "", version, now) for name in names if name not in known])


def save(tx: Tx, rows: list[JobRow]) -> None:
    if rows:
        version = cluster.next_jobs_version(tx)
        _save.run(tx, rows=[row._replace(version=version) for row in rows])


def changed_after(tx: Tx, version: int, job_id: int, limit: int) -> list[JobRow]:
    return [JobRow(*row) for row in tx.execute(_changed, seen=version, after=job_id, limit=limit)]


def with_ticks_due(tx: Tx, until: int, limit: int) -> list[JobRow]:
    return [JobRow(*row) for row in tx.execute(_due, until=until, limit=limit).all()]


def advance(tx: Tx, progress: list[Progress], now: int) -> None:
    _advance.run(tx, rows=progress, now=now)


def next_tick(tx: Tx) -> int | None:
    return tx.execute(_next_tick).scalar()


def rewind(tx: Tx, ticked_after: int, now: int) -> None:
    """Restarts the schedules that were last worked out by a clock that has since gone back."""
    earlier = case((jobs.c.scheduled_at > now, now), else_=jobs.c.scheduled_at)
    rewound = update(jobs).where(jobs.c.ticked_at > ticked_after)
    tx.execute(rewound.values(next_tick_at=REWOUND, ticked_at=now, scheduled_at=earlier))


def retry_flagged(tx: Tx) -> None:
    """Lets schedules that could not be evaluated be tried again."""
    flagged = update(jobs).where(jobs.c.problem.is_not(None), jobs.c.paused == 0)
    tx.execute(flagged.values(ticking=1))


def within(reach: Reach) -> ColumnElement[bool]:
    if reach is None:
        return true()
    each = (
        and_(jobs.c.app == app, true() if name is None else jobs.c.name == name)
        for app, name in reach
    )
    return or_(false(), *each)


def page(tx: Tx, reach: Reach, after: tuple[str, str], limit: int) -> list[JobRow]:
    """Jobs in order of app and name."""
    app, name = after
    listed = _all.where(within(reach)).order_by(jobs.c.app, jobs.c.name).limit(limit)
    rest_of_app = tx.execute(listed.where(jobs.c.app == app, jobs.c.name > name)).all()
    later_apps = tx.execute(listed.where(jobs.c.app > app).limit(limit - len(rest_of_app))).all()
    return [JobRow(*row) for row in (*rest_of_app, *later_apps)]


def names_around(tx: Tx, app: str, name: str, each_way: int = 250) -> list[str]:
    """Candidates for what a misspelt name meant."""
    names = select(jobs.c.name).where(jobs.c.app == app).limit(each_way)
    before = names.where(jobs.c.name < name).order_by(jobs.c.name.desc())
    after = names.where(jobs.c.name > name).order_by(jobs.c.name)
    return [*tx.execute(before).scalars(), *tx.execute(after).scalars()]
