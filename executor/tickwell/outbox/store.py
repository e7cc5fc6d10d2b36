"""The relay's SQL, the same for SQLite, PostgreSQL and MySQL.

An entry's `retry_at_us` is zero until the cluster has refused it.
"""

import logging
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import msgspec

from tickwell.outbox.entry import Call, Entry, StuckEntry
from tickwell.values.instants import MINUTE, from_us
from tickwell.values.text import cut

log = logging.getLogger("tickwell.outbox")

ENTRIES_TABLE = "tickwell_outbox"
LEASES_TABLE = "tickwell_outbox_lease"
ERROR_BYTES = 2000
NEVER = 2**62
UNREADABLE = (
    "It cannot be read: a newer release wrote it, or it is damaged. Upgrade, or discard it."
)

_decode = msgspec.json.Decoder(Call).decode


class Answer(NamedTuple):
    rows: Sequence[Sequence[Any]]
    changed: int


class Refused(NamedTuple):
    id: int
    error: str
    retry_at_us: int


class Execute(Protocol):
    """Runs one statement with `:named` parameters, and holds no lock once the database has."""

    def __call__(self, sql: str, /, **parameters: object) -> Answer: ...


def new_row(app: str, call: Call) -> dict[str, Any]:
    row = {"app": app, "line": call.line(), "action": call.action, "body": call.to_json()}
    return row | {"retry_at_us": 0, "refusals": 0, "error": ""}


class Store:
    def __init__(self, execute: Execute, app: str, *, dialect: str, schema: str = "") -> None:
        self._execute = execute
        self._app = app
        self._is_mysql = dialect in ("mysql", "mariadb")
        prefix = f"{schema}." if schema else ""
        self._entries, self._leases = prefix + ENTRIES_TABLE, prefix + LEASES_TABLE

    def ready(self, now_us: int, limit: int) -> list[Entry]:
        """New entries in the order written, and then refused ones whose back-off is over.

        There is no cursor, since an entry may commit after one with a higher id.
        """
        stuck = f"line IN (SELECT line FROM {self._entries} WHERE app = :app AND retry_at_us > 0)"
        sql = (
            f"SELECT id, body, refusals, {stuck} FROM {self._entries} "
            "WHERE app = :app AND retry_at_us <= :now "
            f"AND (retry_at_us > 0 OR action = 'cancel' OR NOT ({stuck})) "
            f"ORDER BY retry_at_us, id LIMIT {limit:d}"
        )
        entries, unreadable = self._read(sql, now=now_us)
        while unreadable:
            self.keep([Refused(each, UNREADABLE, now_us + MINUTE) for each in unreadable])
            log.error("Entry %d was set aside. %s", unreadable[0], UNREADABLE)
            # Again, since the entries behind them must now wait.
            entries, unreadable = self._read(sql, now=now_us)
        return entries

    def before(self, entry: Entry, limit: int) -> list[Entry]:
        """The first of the earlier entries of its key. Drops those that cannot be read."""
        entries, unreadable = self._read(
            f"SELECT id, body, refusals, 0 FROM {self._entries} "
            f"WHERE line = :line AND id < :id AND app = :app ORDER BY id LIMIT {limit:d}",
            line=entry.call.line(),
            id=entry.id,
        )
        self.delete(unreadable)
        return entries if entries or not unreadable else self.before(entry, limit)

    def delete(self, ids: Sequence[int]) -> None:
        if ids:
            table, where = self._only(ids)
            self._execute(f"DELETE {self._entries if self._is_mysql else ''} FROM {table} {where}")

    def keep(self, refused: Sequence[Refused]) -> None:
        """One statement, since a commit for each would make other keys wait."""
        if not refused:
            return
        table, where = self._only([each.id for each in refused])
        times = " ".join(f"WHEN {each.id:d} THEN {each.retry_at_us:d}" for each in refused)
        errors = " ".join(f"WHEN {each.id:d} THEN :e{each.id:d}" for each in refused)
        self._execute(
            f"UPDATE {table} SET refusals = refusals + 1, retry_at_us = CASE id {times} END, "
            f"error = CASE id {errors} END {where}",
            **{f"e{each.id}": _ascii(each.error) for each in refused},
        )

    def discard(self, entry_id: int) -> bool:
        return self._change(
            f"DELETE FROM {self._entries} WHERE id = :id AND app = :app AND refusals > 0",
            id=entry_id,
        )

    def count(self) -> int:
        return int(self._rows(f"SELECT count(*) FROM {self._entries} WHERE app = :app")[0][0])

    def stuck(self, limit: int) -> list[StuckEntry]:
        rows = self._rows(
            f"SELECT id, action, body, refusals, error, retry_at_us FROM {self._entries} "
            f"WHERE app = :app AND retry_at_us > 0 ORDER BY id LIMIT {limit:d}"
        )
        return [
            StuckEntry(
                id=entry_id,
                action=action,
                job=call.job if (call := _readable(body)) else None,
                key=call.key if call else None,
                written_at=call.written_at if call else None,
                refusals=refusals,
                error=error,
                retry_at=None if retry_at_us == NEVER else from_us(retry_at_us),
            )
            for entry_id, action, body, refusals, error, retry_at_us in rows
        ]

    def create_lease(self) -> None:
        row = f"INTO {self._leases} (app, holder, until_us) VALUES (:app, '', 0)"
        self._change(
            f"INSERT IGNORE {row}" if self._is_mysql else f"INSERT {row} ON CONFLICT DO NOTHING"
        )

    def take_lease(self, holder: str, now_us: int, length_us: int) -> bool:
        """Also takes one that ends too far ahead, which a clock that was wrong has left."""
        return self._change(
            f"UPDATE {self._leases} SET holder = :holder, until_us = :until WHERE app = :app "
            "AND (holder = :holder OR until_us < :now OR until_us > :too_far)",
            holder=holder,
            now=now_us,
            until=now_us + length_us,
            too_far=now_us + 10 * length_us,
        )

    def release_lease(self, holder: str) -> None:
        self._change(
            f"UPDATE {self._leases} SET until_us = 0 WHERE app = :app AND holder = :holder",
            holder=holder,
        )

    def _only(self, ids: Sequence[int]) -> tuple[str, str]:
        """A table and a condition for a statement that must lock these entries and no others."""
        if not self._is_mysql:
            return self._entries, f"WHERE id IN ({','.join(f'{each:d}' for each in ids)})"
        # Given IN, MySQL scans a small table, and waits for every open transaction's entries.
        listed = " UNION ALL ".join(f"SELECT {each:d} AS wanted" for each in ids)
        join = f"STRAIGHT_JOIN {self._entries} FORCE INDEX (PRIMARY) ON id = wanted"
        return f"({listed}) AS listed {join}", ""

    def _read(self, sql: str, **parameters: object) -> tuple[list[Entry], list[int]]:
        """The entries, and the ids of the rows that cannot be read."""
        entries, unreadable = [], []
        for entry_id, body, refusals, key_is_stuck in self._rows(sql, **parameters):
            if call := _readable(body):
                entries.append(Entry(entry_id, call, refusals, bool(key_is_stuck)))
            else:
                unreadable.append(entry_id)
        return entries, unreadable

    def _rows(self, sql: str, **parameters: object) -> Sequence[Sequence[Any]]:
        return self._execute(sql, app=self._app, **parameters).rows

    def _change(self, sql: str, **parameters: object) -> bool:
        return self._execute(sql, app=self._app, **parameters).changed > 0


def _readable(body: str) -> Call | None:
    try:
        return _decode(body)
    except msgspec.DecodeError:
        return None


def _ascii(error: str) -> str:
    return cut(error, ERROR_BYTES).encode("ascii", "backslashreplace").decode()
