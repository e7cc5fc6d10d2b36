"""An app's settings and calendars, and its jobs' versions. Writers hold the cluster's row."""

from typing import NamedTuple

from sqlalchemy import bindparam, delete, func, insert, select, union

from tickwell_scheduler.store.statements import Statement
from tickwell_scheduler.store.tables import apps, calendars, executors, job_versions, jobs
from tickwell_scheduler.store.tx import Tx

VERSIONS_KEPT = 50


class AppRow(NamedTuple):
    name: str
    paused: int = 0
    pause_new_schedules: int = 0


_latest_versions = Statement(
    lambda sql: (
        select(job_versions.c.job_id, func.max(job_versions.c.number).label("number"))
        .where(sql.among(job_versions.c.job_id, "ids"))
        .group_by(job_versions.c.job_id)
    )
)
_add_versions = Statement(lambda sql: sql.insert(job_versions, "job_id", "number", "version"))


_settings = Statement(
    lambda _: select(*(apps.c[name] for name in AppRow._fields)).where(
        apps.c.name == bindparam("app")
    ),
    AppRow,
)
_calendars = Statement(
    lambda _: (
        select(calendars).where(calendars.c.app == bindparam("app")).order_by(calendars.c.name)
    )
)


def settings(tx: Tx, app: str) -> AppRow:
    return next(iter(_settings.fetch(tx, app=app)), AppRow(app))


def save_settings(tx: Tx, app: AppRow) -> None:
    tx.execute(delete(apps).where(apps.c.name == app.name))
    tx.execute(insert(apps), **app._asdict())


def every(tx: Tx) -> list[AppRow]:
    with_jobs = select(jobs.c.app).where(jobs.c.heir_id.is_(None))
    with_executors = select(executors.c.app)  # A bridged one declares no job.
    found = {name: AppRow(name) for name in tx.execute(union(with_jobs, with_executors)).scalars()}
    return sorted((found | {row.name: AppRow(*row) for row in tx.execute(select(apps))}).values())


def calendars_of(tx: Tx, app: str) -> dict[str, str]:
    return {row.name: row.days for row in _calendars.fetch(tx, app=app)}


def set_calendar(tx: Tx, app: str, name: str, days: str | None) -> None:
    """None deletes it."""
    tx.execute(delete(calendars).where(calendars.c.app == app, calendars.c.name == name))
    if days is not None:
        tx.execute(insert(calendars), app=app, name=name, days=days)


def add_versions(tx: Tx, by_job: dict[int, str]) -> None:
    latest = {row.job_id: row.number for row in _latest_versions.fetch(tx, ids=list(by_job))}
    _add_versions.run(
        tx, rows=[(job, latest.get(job, 0) + 1, text) for job, text in by_job.items()]
    )
    for job_id, number in latest.items():
        if number >= VERSIONS_KEPT:
            too_old = job_versions.c.number <= number + 1 - VERSIONS_KEPT
            tx.execute(delete(job_versions).where(job_versions.c.job_id == job_id, too_old))


def versions(tx: Tx, job_id: int) -> list[tuple[int, str]]:
    """Newest first, each with its number."""
    of_job = select(job_versions).where(job_versions.c.job_id == job_id)
    rows = tx.execute(of_job.order_by(job_versions.c.number.desc()))
    return [(row.number, row.version) for row in rows]
