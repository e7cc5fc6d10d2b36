"""The rules that adjust alerts."""

from typing import NamedTuple

from sqlalchemy import and_, bindparam, delete, or_, select

from tickwell_scheduler.store.statements import Statement
from tickwell_scheduler.store.tables import alert_rules, jobs
from tickwell_scheduler.store.tx import Tx


class RuleRow(NamedTuple):
    app: str
    job_id: int
    rule: str


FIRST = ("", -1)  # A place before every rule.

_app, _job_id = alert_rules.c.app, alert_rules.c.job_id
_of_jobs = Statement(
    lambda sql: select(alert_rules).where(_app == bindparam("of"), sql.among(_job_id, "ids"))
)
_delete = Statement(
    lambda sql: delete(alert_rules).where(_app == bindparam("of"), sql.among(_job_id, "ids"))
)
_insert = Statement(lambda sql: sql.insert(alert_rules, *RuleRow._fields))


def of_jobs(tx: Tx, app: str, job_ids: list[int]) -> dict[int, str]:
    return {row.job_id: row.rule for row in _of_jobs.fetch(tx, of=app, ids=job_ids)}


def save(tx: Tx, app: str, rules: dict[int, str]) -> None:
    """Takes them by job id. An empty one is deleted."""
    _delete.run(tx, of=app, ids=list(rules))
    _insert.run(tx, rows=[(app, job_id, rule) for job_id, rule in rules.items() if rule])


def page(
    tx: Tx,
    after: tuple[str, int],
    limit: int,
    apps: list[str] | None = None,
    job_ids: list[int] | None = None,
) -> list[tuple[RuleRow, str]]:
    """Rules in order of app and job id, each with its job's name. Deleted jobs have none."""
    app, job_id = after
    found = (
        select(alert_rules, jobs.c.name)
        .outerjoin(jobs, jobs.c.id == _job_id)
        .where(jobs.c.heir_id.is_(None), and_(_app >= app, or_(_app > app, _job_id > job_id)))
        .order_by(_app, _job_id)
        .limit(limit)
    )
    if apps is not None:
        found = found.where(_app.in_(apps))
    if job_ids is not None:
        found = found.where(_job_id.in_(job_ids))
    return [(RuleRow(*row[:3]), row.name or "") for row in tx.execute(found)]
