"""The audit trail. Entries are only added, and purged when old."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import ColumnElement, and_, func, or_, select, true

from tickwell.values.limits import MIB
from tickwell_scheduler.store.statements import Statement
from tickwell_scheduler.store.tables import audit
from tickwell_scheduler.store.tx import Tx

PAGE_CHARACTERS = MIB // 2  # Each may take 4 bytes, and a client takes 4 MiB.


class Entry(NamedTuple):
    at: int
    actor: str
    by_token: int
    action: str
    app: str
    kind: str
    name: str
    before_json: str
    after_json: str


@dataclass(frozen=True, kw_only=True)
class AuditQuery:
    """All that is done in the apps `administered`, and the `open_actions` in those `viewed`."""

    administered: list[str] | None  # None for all.
    viewed: list[str] | None
    open_actions: Collection[str]
    equal: dict[str, str]  # By field of `Entry`. An empty value matches anything.
    since: int
    before: int


_insert = Statement(lambda sql: sql.insert(audit, *Entry._fields))
_by_id = Statement(
    lambda sql: select(audit).where(sql.among(audit.c.id, "ids")).order_by(audit.c.id.desc())
)


def add(tx: Tx, entries: list[Entry]) -> None:
    _insert.run(tx, rows=entries)


def page(
    tx: Tx, query: AuditQuery, below_id: int | None, limit: int
) -> tuple[dict[int, Entry], bool]:
    """Entries by id, newest first, and whether there are more. Long ones make a page shorter."""
    size = func.length(audit.c.before_json) + func.length(audit.c.after_json)
    open_to_view = and_(_in_apps(query.viewed), audit.c.action.in_(query.open_actions))
    matching = select(audit.c.id, size).where(
        or_(_in_apps(query.administered), open_to_view),
        *(audit.c[field] == value for field, value in query.equal.items() if value),
        audit.c.at >= query.since if query.since else true(),
        audit.c.at < query.before if query.before else true(),
        true() if below_id is None else audit.c.id < below_id,
    )
    found = tx.execute(matching.order_by(audit.c.id.desc()).limit(limit + 1)).all()
    ids: list[int] = []
    room = PAGE_CHARACTERS
    for entry_id, length in found[:limit]:
        if (room := room - length) < 0 and ids:
            break
        ids.append(entry_id)
    return {row[0]: Entry(*row[1:]) for row in _by_id.fetch(tx, ids=ids)}, len(ids) < len(found)


def _in_apps(apps: list[str] | None) -> ColumnElement[bool]:
    return true() if apps is None else audit.c.app.in_(apps)
