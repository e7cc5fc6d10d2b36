"""Jobs and their former names.

Only a transaction that holds the cluster's row writes here, so job rows need no locks.
"""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import (
    Column,
    ColumnElement,
    Executable,
    and_,
    bindparam,
    delete,
    false,
    func,
    or_,
    select,
    true,
)

from tickwell_scheduler.store import apps, cluster
from tickwell_scheduler.store.sql import Sql
from tickwell_scheduler.store.statements import Statement
from tickwell_scheduler.store.tables import aliases, jobs
from tickwell_scheduler.store.tx import Tx

# The bits of `paused`.
PAUSED_ITSELF = 1
PAUSED_BY_APP = 2

# Pairs of an app and one of its jobs, or None for all of them. None in place of the list is all.
Reach = list[tuple[str, str | None]] | None


class JobRow(NamedTuple):
    id: int
    app: str
    name: str
    definition: str = ""
    declared: str | None = None
    overrides: str | None = None
    mentions: str | None = None
    former_names: str | None = None
    version: int = 0
    generation: int = 0
    paused: int = 0
    created_at: int = 0
    scheduled_at: int = 0
    ticked_at: int = 0
    last_tick_at: int = 0
    rate_at: int = 0
    next_tick_at: int | None = None
    awaited_run_id: int | None = None
    skip_record_id: int | None = None
    heir_id: int | None = None
    problem: str | None = None

    @property
    def is_placeholder(self) -> bool:
        """Runs have been submitted to it, and nothing more."""
        return self.declared is None and self.overrides is None

    @property
    def names(self) -> list[str]:
        return [self.name, *self.aliases]

    @property
    def aliases(self) -> list[str]:
        return (self.former_names or "").split()


def retired_name(job: JobRow) -> str:
    """One that no call can give."""
    return f"{job.name[:80]}~{job.id}"


def name_before_retirement(name: str) -> str:
    return name.partition("~")[0]


_all = select(*(jobs.c[name] for name in JobRow._fields))
_present = jobs.c.heir_id.is_(None)


@Statement
def _ids_by_name(sql: Sql) -> Executable:
    # With `name IN`, a planner that believes the table small reads all of the app's jobs.
    given = sql.rows(jobs.c.name, one_plan=True)

    def look_up(job_id: Column[int]) -> ColumnElement[int]:
        names = job_id.table.c
        named = select(job_id).where(names.app == bindparam("in_app"), names.name == given.c.name)
        return named.correlate(given).scalar_subquery()

    job_id = func.coalesce(look_up(jobs.c.id), look_up(aliases.c.job_id))
    return select(given.c.name, job_id, cluster.version_of_jobs)


_by_id = Statement(lambda sql: _all.where(sql.among(jobs.c.id, "ids")))
_apps = Statement(lambda sql: select(jobs.c.id, jobs.c.app).where(sql.among(jobs.c.id, "ids")))
_create = Statement(
    lambda sql: sql.insert(jobs, "app", "name", "definition", "version", "paused", "created_at")
)
_changed = Statement(
    lambda _: (
        _all.where(jobs.c.version >= bindparam("seen"))
        .where(or_(jobs.c.version > bindparam("seen"), jobs.c.id > bindparam("after")))
        .order_by(jobs.c.version, jobs.c.id)
        .limit(bindparam("limit"))
    ),
    JobRow,
)
_in_app = jobs.c.app == bindparam("in_app")
_with_parents = Statement(lambda _: _all.where(_in_app, jobs.c.mentions.contains("after:")), JobRow)
_one = select(jobs.c.id).where(_in_app).limit(1)
_one_changed = Statement(lambda _: _one.where(jobs.c.version > bindparam("since")))
_one_declared = Statement(lambda _: _one.where(_present, jobs.c.declared.is_not(None)))
_aliased = Statement(lambda _: select(aliases.c.job_id).where(aliases.c.app == bindparam("in_app")))
_add_aliases = Statement(lambda sql: sql.insert(aliases, "app", "name", "job_id"))


_save = Statement(lambda sql: sql.update(jobs, *JobRow._fields[1:]))
_save_rates = Statement(lambda sql: sql.update(jobs, "rate_at"))


def ids_by_name(tx: Tx, app: str, names: list[str]) -> dict[str, int]:
    """A former name finds the job too."""
    return ids_and_version(tx, app, names)[0]


def ids_and_version(tx: Tx, app: str, names: list[str]) -> tuple[dict[str, int], int]:
    """With the version of the latest change to any job, as of the same moment."""
    rows = _ids_by_name.fetch(tx, in_app=app, rows=[(name,) for name in names])
    ids = {name: job_id for name, job_id, _ in rows if job_id is not None}
    return ids, rows[0][2] if rows else -1


def by_name(tx: Tx, app: str, names: list[str]) -> dict[str, JobRow]:
    ids = ids_by_name(tx, app, names)
    rows = by_id(tx, ids.values())
    return {name: rows[job_id] for name, job_id in ids.items()}


def by_id(tx: Tx, ids: Iterable[int]) -> dict[int, JobRow]:
    return {row.id: JobRow(*row) for row in _by_id.fetch(tx, ids=list(set(ids)))}


def apps_of(tx: Tx, job_ids: list[int]) -> dict[int, str]:
    return dict(_apps.fetch(tx, ids=job_ids))


def broken(tx: Tx) -> set[int]:
    """The jobs that have a problem. The ticker sets that without changing their version."""
    return set(tx.execute(select(jobs.c.id).where(jobs.c.problem.is_not(None))).scalars())


def create_missing(tx: Tx, app: str, names: list[str], now: int) -> None:
    """Makes placeholders."""
    version = cluster.next_jobs_version(tx)
    known = ids_by_name(tx, app, names)
    paused = PAUSED_BY_APP if apps.settings(tx, app).paused else 0
    new = [(app, name, "", version, paused, now) for name in names if name not in known]
    _create.run(tx, rows=new)


def save(tx: Tx, rows: list[JobRow]) -> None:
    if rows:
        version = cluster.next_jobs_version(tx)
        _save.run(tx, rows=[row._replace(version=version) for row in rows])


def save_rates(tx: Tx, rates: list[tuple[int, int]]) -> None:
    _save_rates.run(tx, rows=rates)


def with_aliases(tx: Tx, app: str) -> list[JobRow]:
    ids = (row.job_id for row in _aliased.fetch(tx, in_app=app))
    return list(by_id(tx, ids).values())


def save_with_aliases(tx: Tx, job: JobRow) -> None:
    tx.execute(delete(aliases).where(aliases.c.app == job.app, aliases.c.job_id == job.id))
    _add_aliases.run(tx, rows=[(job.app, name, job.id) for name in job.aliases])
    save(tx, [job])


def changed_after(tx: Tx, version: int, job_id: int, limit: int) -> list[JobRow]:
    return _changed.fetch(tx, seen=version, after=job_id, limit=limit)


def any_changed_in(tx: Tx, app: str, since_version: int) -> bool:
    return bool(_one_changed.fetch(tx, in_app=app, since=since_version))


def mentioning(tx: Tx, app: str | None, kind: str, name: str) -> list[JobRow]:
    """Among the jobs of one app, or of all."""
    mention = f"{kind}:{name}"
    among = _all if app is None else _all.where(jobs.c.app == app)
    maybe = among.where(jobs.c.mentions.contains(mention, autoescape=True))
    return [JobRow(*row) for row in tx.execute(maybe) if mention in row.mentions.split()]


def with_parents(tx: Tx, app: str) -> list[JobRow]:
    return _with_parents.fetch(tx, in_app=app)


def any_declared(tx: Tx, app: str) -> bool:
    return bool(_one_declared.fetch(tx, in_app=app))


def within(reach: Reach) -> ColumnElement[bool]:
    if reach is None:
        return true()
    places = []
    for app, name in reach:
        former = select(aliases.c.job_id).where(aliases.c.app == app, aliases.c.name == name)
        named = true() if name is None else or_(jobs.c.name == name, jobs.c.id.in_(former))
        places.append(and_(jobs.c.app == app, named))
    return or_(false(), *places)


def page(
    tx: Tx, reach: Reach, after: tuple[str, str], limit: int, ids: list[int] | None = None
) -> list[JobRow]:
    """Jobs in order of app and name; with `ids`, only those."""
    app, name = after
    listed = _all.where(within(reach), _present).order_by(jobs.c.app, jobs.c.name).limit(limit)
    if ids is not None:
        listed = listed.where(jobs.c.id.in_(ids))
    rest_of_app = tx.execute(listed.where(jobs.c.app == app, jobs.c.name > name)).all()
    later_apps = tx.execute(listed.where(jobs.c.app > app).limit(limit - len(rest_of_app))).all()
    return [JobRow(*row) for row in (*rest_of_app, *later_apps)]


def names_around(tx: Tx, app: str, name: str, *, only_declared: bool = False) -> list[str]:
    """Candidates for what a misspelt name meant."""
    names = select(jobs.c.name).where(jobs.c.app == app, _present).limit(250)
    if only_declared:
        names = names.where(jobs.c.declared.is_not(None))
    before = names.where(jobs.c.name < name).order_by(jobs.c.name.desc())
    after = names.where(jobs.c.name > name).order_by(jobs.c.name)
    return [*tx.execute(before).scalars(), *tx.execute(after).scalars()]
