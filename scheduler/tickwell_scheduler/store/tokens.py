"""Tokens. Only the digest of a secret is ever stored."""

from typing import NamedTuple

from sqlalchemy import bindparam, insert, select, update

from tickwell_scheduler.store.statements import Statement
from tickwell_scheduler.store.tables import tokens
from tickwell_scheduler.store.tx import Tx


class TokenRow(NamedTuple):
    digest: str
    name: str
    grants: tuple[str, ...]
    created_at: int
    revoked_at: int | None = None


_every = Statement(lambda _: select(tokens).order_by(tokens.c.created_at))
_by_digest = Statement(lambda _: select(tokens).where(tokens.c.digest == bindparam("wanted")))
_by_name = Statement(lambda _: select(tokens).where(tokens.c.live_name == bindparam("wanted")))


def _read(tx: Tx, statement: Statement, **parameters: str) -> list[TokenRow]:
    rows = statement.fetch(tx, **parameters)
    return [
        TokenRow(row.digest, row.name, tuple(row.grants.split()), row.created_at, row.revoked_at)
        for row in rows
    ]


def by_digest(tx: Tx, digest: str) -> TokenRow | None:
    return next(iter(_read(tx, _by_digest, wanted=digest)), None)


def live_by_name(tx: Tx, name: str) -> TokenRow | None:
    return next(iter(_read(tx, _by_name, wanted=name)), None)


def every(tx: Tx) -> list[TokenRow]:
    return _read(tx, _every)


def create(tx: Tx, token: TokenRow) -> None:
    values = token._asdict() | {"live_name": token.name, "grants": "\n".join(token.grants)}
    tx.execute(insert(tokens).values(values))


def revoke(tx: Tx, name: str, now: int) -> None:
    live = update(tokens).where(tokens.c.live_name == name)
    tx.execute(live.values(live_name=None, revoked_at=now))
