"""The epoch: the one row that says who leads, and the fence that holds leaders to it.

The leader's loop locks the row and checks the epoch in each of its transactions. Results are
recorded beside that loop, so they check a copy of the epoch, in `counters`. Taking over changes
both, and therefore waits for every transaction of the old leader and fails all its later ones.
"""

import secrets
from typing import NamedTuple

from sqlalchemy import bindparam, null, select, update

from tickwell_scheduler.store.runs import first_expired
from tickwell_scheduler.store.statements import Statement
from tickwell_scheduler.store.tables import arrivals, cluster, counters, notices
from tickwell_scheduler.store.tx import Tx

_THE_ROW = cluster.c.id == 1
_THE_COPY = counters.c.name == "epoch"


class Fenced(Exception):
    """Another node has taken over."""


class Lead(NamedTuple):
    epoch: int
    holder: str | None
    address: str | None
    heartbeat_age: int
    gave_way: int  # The last leader lost all its executors, and suspected itself.


class Identity(NamedTuple):
    name: str
    secret: str


_join = Statement(lambda sql: sql.insert(cluster, "id", "name", "secret", skip_existing=True))
_lead = Statement(
    lambda sql: select(
        cluster.c.epoch,
        cluster.c.holder,
        cluster.c.address,
        sql.now() - cluster.c.heartbeat_at,
        cluster.c.gave_way,
    ).where(_THE_ROW)
)
_renew = Statement(
    lambda sql: (
        update(cluster)
        .where(_THE_ROW, cluster.c.epoch == bindparam("held"))
        .values(heartbeat_at=sql.now())
    )
)
_news = Statement(
    lambda _: select(
        cluster.c.epoch,
        cluster.c.jobs_version,
        select(arrivals.c.id).order_by(arrivals.c.id).limit(1).scalar_subquery(),
        select(notices.c.id).order_by(notices.c.id).limit(1).scalar_subquery(),
        first_expired,
    ).where(_THE_ROW)
)
_lock = Statement(
    lambda _: select(cluster.c.epoch, cluster.c.jobs_version).where(_THE_ROW).with_for_update()
)
_lock_copy = Statement(lambda _: select(counters.c.value).where(_THE_COPY).with_for_update())
_change = update(cluster).where(_THE_ROW)
_version = select(cluster.c.jobs_version).where(_THE_ROW)
_read_version = Statement(lambda _: _version)
_write_version = Statement(lambda _: _change)
_fail_unless_version = Statement(
    lambda _: _change.where(cluster.c.jobs_version != bindparam("seen")).values(jobs_version=null())
)
version_of_jobs = _version.scalar_subquery()


def identity(tx: Tx, name_if_new: str) -> Identity:
    _join.run(tx, rows=[(1, name_if_new, secrets.token_urlsafe(32))])
    return Identity(*tx.execute(select(cluster.c.name, cluster.c.secret).where(_THE_ROW)).one())


def name(tx: Tx) -> str:
    return str(tx.execute(select(cluster.c.name).where(_THE_ROW)).scalar_one())


def lead(tx: Tx) -> Lead:
    return Lead(*_lead.fetch(tx)[0])


def take(tx: Tx, seen: Lead, holder: str, address: str) -> int:
    """Starts the next epoch, unless someone else has since the lead was seen."""
    beat(tx, seen.epoch)
    epoch = seen.epoch + 1
    tx.execute(_change, epoch=epoch, holder=holder, address=address)
    tx.execute(update(counters).where(_THE_COPY), value=epoch)
    return epoch


def vacate(tx: Tx, holder: str) -> None:
    tx.execute(_change.where(cluster.c.holder == holder).values(holder=None, address=None))


def beat(tx: Tx, epoch: int) -> None:
    if not _renew.run(tx, held=epoch):
        raise Fenced


def beat_if_quiet(tx: Tx, epoch: int, jobs_version: int, now: int) -> bool:
    """Renews the heartbeat, unless SQL has anything to tell the leader. It is what an idle node
    does most, so it takes two statements that each stand alone."""
    quiet = tuple(_news.fetch(tx, now=now)[0]) == (epoch, jobs_version, None, None, None)
    if quiet:
        _renew.defer(tx, held=epoch)
    return quiet


def fence(tx: Tx, epoch: int) -> int:
    """Locks the row for the leader's loop, and gives the version of the latest change to a job."""
    current, version = _lock.fetch(tx)[0]
    if current != epoch:
        raise Fenced
    return int(version)


def fence_results(tx: Tx, epoch: int) -> None:
    if _lock_copy.fetch(tx)[0].value != epoch:
        raise Fenced


def note_gave_way(tx: Tx, gave_way: bool) -> None:
    tx.execute(_change, gave_way=int(gave_way))


def jobs_version(tx: Tx) -> int:
    return int(_read_version.fetch(tx)[0].jobs_version)


def can_insist(tx: Tx) -> bool:
    """Elsewhere, `insist_on_jobs_version` would be a trip of its own, and wait for the leader."""
    return tx.dialect == "postgresql"


def insist_on_jobs_version(tx: Tx, seen: int) -> None:
    """If a job has changed since, the transaction breaks a constraint, and so is run again."""
    _fail_unless_version.defer(tx, seen=seen)


def lock_jobs(tx: Tx) -> int:
    """Keeps the leader's loop and other changes to jobs out. Gives the latest change's version."""
    return int(_lock.fetch(tx)[0].jobs_version)


def next_jobs_version(tx: Tx) -> int:
    """The version for a change to jobs, which the leader then sees before it claims again."""
    version = lock_jobs(tx) + 1
    _write_version.defer(tx, jobs_version=version)
    tx.needs_look = True
    return version
