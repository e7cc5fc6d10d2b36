"""Users and their roles. Whoever changes them, or their sessions and links, calls `lock` first."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import Select, delete, insert, select, update

from tickwell.v1.accounts_pb2 import ROLE_ADMIN
from tickwell.values.grants import EVERY_APP
from tickwell_scheduler.store.statements import Statement
from tickwell_scheduler.store.tables import counters, roles, users
from tickwell_scheduler.store.tx import Tx


class UserRow(NamedTuple):
    name: str
    roles: Mapping[str, int]  # By app.
    created_at: int
    password_hash: str | None = None
    disabled: int = 0
    signed_in_at: int = 0


_all = select(users).order_by(users.c.name)
_roles_of = Statement(lambda sql: select(roles).where(sql.among(roles.c.user_name, "names")))
_add_roles = Statement(lambda sql: sql.insert(roles, "user_name", "app", "role"))


def lock(tx: Tx) -> None:
    """One row for all accounts: they change seldom, and the leader never waits for it."""
    if not tx.execute(select(counters).where(counters.c.name == "users").with_for_update()).first():
        tx.execute(insert(counters), name="users")


def _read(tx: Tx, query: Select[tuple[object, ...]]) -> list[UserRow]:
    rows = tx.execute(query).all()
    held: dict[str, dict[str, int]] = defaultdict(dict)
    # An empty list would spare a statement, and the time would tell that a name is unknown.
    for each in _roles_of.fetch(tx, names=[row.name for row in rows] or [""]):
        held[each.user_name][each.app] = each.role
    return [UserRow(roles=held[row.name], **row._asdict()) for row in rows]


def by_name(tx: Tx, name: str) -> UserRow | None:
    return next(iter(_read(tx, _all.where(users.c.name == name))), None)


def page(tx: Tx, apps: list[str] | None, containing: str, after: str, limit: int) -> list[UserRow]:
    """With `apps`, only those who have a role in one of them."""
    query = _all.where(users.c.name > after).limit(limit)
    if containing:
        query = query.where(users.c.name.contains(containing, autoescape=True))
    if apps is not None:
        members = select(roles.c.user_name).where(roles.c.app.in_(apps))
        query = query.where(users.c.name.in_(members))
    return _read(tx, query)


def administrators(tx: Tx) -> list[UserRow]:
    """Those of the whole cluster who are not disabled."""
    names = select(roles.c.user_name).where(roles.c.app == EVERY_APP, roles.c.role == ROLE_ADMIN)
    return _read(tx, _all.where(users.c.name.in_(names), users.c.disabled == 0))


def save(tx: Tx, user: UserRow) -> None:
    values = {column.name: getattr(user, column.name) for column in users.c}
    if not tx.execute(update(users).where(users.c.name == user.name).values(values)).rowcount:
        tx.execute(insert(users).values(values))
    tx.execute(delete(roles).where(roles.c.user_name == user.name))
    _add_roles.run(tx, rows=[(user.name, app, role) for app, role in user.roles.items()])


def remove(tx: Tx, name: str) -> None:
    tx.execute(delete(roles).where(roles.c.user_name == name))
    tx.execute(delete(users).where(users.c.name == name))
