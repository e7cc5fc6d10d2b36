"""Sessions, links and throttles. Only the digest of a secret is ever stored."""

from typing import NamedTuple

from sqlalchemy import delete, insert, select

from tickwell_scheduler.store.tables import links, sessions, throttles
from tickwell_scheduler.store.tx import Tx


class SessionRow(NamedTuple):
    digest: str
    user_name: str
    expires_at: int


class LinkRow(NamedTuple):
    digest: str
    user_name: str
    kind: int
    makers_grants: str
    expires_at: int


def session(tx: Tx, digest: str) -> SessionRow | None:
    row = tx.execute(select(sessions).where(sessions.c.digest == digest)).first()
    return SessionRow(*row) if row else None


def add_session(tx: Tx, new: SessionRow) -> None:
    tx.execute(insert(sessions), **new._asdict())


def end_session(tx: Tx, digest: str) -> None:
    tx.execute(delete(sessions).where(sessions.c.digest == digest))


def end_sessions(tx: Tx, user: str, *, but: str = "") -> None:
    tx.execute(delete(sessions).where(sessions.c.user_name == user, sessions.c.digest != but))


def link(tx: Tx, digest: str) -> LinkRow | None:
    row = tx.execute(select(links).where(links.c.digest == digest)).first()
    return LinkRow(*row) if row else None


def add_link(tx: Tx, new: LinkRow) -> None:
    tx.execute(insert(links), **new._asdict())


def delete_links(tx: Tx, user: str, kind: int | None = None) -> None:
    theirs = delete(links).where(links.c.user_name == user)
    tx.execute(theirs if kind is None else theirs.where(links.c.kind == kind))


def shut_out(tx: Tx, user: str, *, but_session: str = "") -> None:
    """Ends every way in that the user has been given."""
    end_sessions(tx, user, but=but_session)
    delete_links(tx, user)


def drained_at(tx: Tx, key: str) -> int:
    return tx.execute(select(throttles.c.drained_at).where(throttles.c.digest == key)).scalar() or 0


def set_drained_at(tx: Tx, key: str, at: int) -> None:
    tx.execute(delete(throttles).where(throttles.c.digest == key))
    if at > 0:
        tx.execute(insert(throttles), digest=key, drained_at=at)
