"""Alerts, open and closed.

The leader writes them, and keeps the open ones and the rules in memory. A call that changes either
raises a version, which tells the leader to read them again.
"""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import ColumnElement, and_, delete, false, func, insert, or_, select, true, update

from tickwell_scheduler.store.jobs import Reach, name_before_retirement, within
from tickwell_scheduler.store.statements import Statement
from tickwell_scheduler.store.tables import alert_news, alerts, counters, jobs
from tickwell_scheduler.store.tx import Tx


class Subject(NamedTuple):
    """What an alert is about. At most one is open for each."""

    kind: int
    app: str = ""
    job_id: int = 0
    node: str = ""


class AlertRow(NamedTuple):
    kind: int
    app: str = ""
    job_id: int = 0
    node: str = ""
    since_at: int = 0
    number: int = 0  # Of runs, attempts or jobs.
    run_id: int = 0
    detail: str = ""
    threshold: int = 0
    paused: int = 0
    clock_offset: int = 0
    id: int = 0
    opened_at: int = 0
    failed_at: int = 0
    told_at: int = 0
    well_since: int = 0
    closed_at: int = 0
    muted: int = 0
    dismissed: int = 0

    @property
    def subject(self) -> Subject:
        return Subject(self.kind, self.app, self.job_id, self.node)


NamedAlert = tuple[AlertRow, str]  # With its job's name.

_VERSION = counters.c.name == "alerts_version"
_version = select(counters.c.value).where(_VERSION)
_read_version = Statement(lambda _: _version)
_columns = [alerts.c[name] for name in AlertRow._fields]
_with_jobs = alerts.outerjoin(jobs, jobs.c.id == alerts.c.job_id)
_named = select(*_columns, jobs.c.name).select_from(_with_jobs)
_insert = Statement(lambda sql: sql.insert(alerts, *AlertRow._fields))
_delete = Statement(lambda sql: delete(alerts).where(sql.among(alerts.c.id, "ids")))
_delete_news = Statement(
    lambda sql: delete(alert_news).where(sql.among(alert_news.c.alert_id, "ids"))
)
_by_id = Statement(lambda sql: _named.where(sql.among(alerts.c.id, "ids")))


def version(tx: Tx) -> int:
    return next((row.value for row in _read_version.fetch(tx)), 0)


def lock_version(tx: Tx) -> int:
    """Keeps every other change to alerts, rules and channels out."""
    if (current := tx.execute(_version.with_for_update()).scalar()) is None:
        tx.execute(insert(counters), name="alerts_version", value=0)
    return current or 0


def raise_version(tx: Tx) -> None:
    tx.execute(update(counters).where(_VERSION), value=lock_version(tx) + 1)


def last_id(tx: Tx) -> int:
    return tx.execute(select(func.max(alerts.c.id))).scalar() or 0


def save(tx: Tx, rows: list[AlertRow]) -> None:
    _delete.run(tx, ids=[row.id for row in rows])
    _insert.run(tx, rows=rows)


def by_id(tx: Tx, ids: Iterable[int]) -> list[NamedAlert]:
    return [_named_alert(*row) for row in _by_id.fetch(tx, ids=list(ids))]


def _named_alert(*fields: object) -> NamedAlert:
    return AlertRow._make(fields[:-1]), name_before_retirement(str(fields[-1] or ""))


class AlertQuery(NamedTuple):
    reach: Reach = None
    job_id: int | None = None
    closed: bool = False
    include_muted: bool = True

    def conditions(self) -> list[ColumnElement[bool]]:
        return [
            _within(self.reach),
            true() if self.job_id is None else alerts.c.job_id == self.job_id,
            alerts.c.closed_at > 0 if self.closed else alerts.c.closed_at == 0,
            true() if self.include_muted else alerts.c.muted == 0,
        ]


def _within(reach: Reach) -> ColumnElement[bool]:
    if reach is None:
        return true()
    whole_apps = [alerts.c.app == app for app, job in reach if job is None]
    return or_(false(), *whole_apps, within([place for place in reach if place[1] is not None]))


def page(tx: Tx, query: AlertQuery, before: tuple[int, int] | None, limit: int) -> list[NamedAlert]:
    """Newest first, by the time of closing and then by id."""
    found = _named.where(*query.conditions())
    if before is not None:
        closed_at, alert_id = before
        earlier = or_(alerts.c.closed_at < closed_at, alerts.c.id < alert_id)
        found = found.where(and_(alerts.c.closed_at <= closed_at, earlier))
    found = found.order_by(alerts.c.closed_at.desc(), alerts.c.id.desc()).limit(limit)
    return [_named_alert(*row) for row in tx.execute(found)]


def count(tx: Tx, query: AlertQuery) -> int:
    counted = select(func.count()).select_from(alerts if query.reach is None else _with_jobs)
    return int(tx.execute(counted.where(*query.conditions())).scalar_one())


def open_counts(tx: Tx) -> list[tuple[str, int, int]]:
    """Each app and kind, with its number of open alerts that are not muted."""
    counted = select(alerts.c.app, alerts.c.kind, func.count()).group_by(
        alerts.c.app, alerts.c.kind
    )
    shown = AlertQuery(include_muted=False).conditions()
    return [(app, kind, number) for app, kind, number in tx.execute(counted.where(*shown))]


def purge(tx: Tx, since: int, *, before: int, limit: int) -> int | None:
    """Gives the `since` for the next batch, or None if this was the last."""
    old = select(alerts.c.id, alerts.c.closed_at).order_by(alerts.c.closed_at).limit(limit)
    rows = tx.execute(old.where(alerts.c.closed_at.between(max(since, 1), before))).all()
    for statement in (_delete_news, _delete):
        statement.run(tx, ids=[row.id for row in rows])
    return rows[-1].closed_at if len(rows) == limit else None
