"""Statements that take a whole batch at once. Each is written once for every database, and
compiled and prepared once."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any

import msgspec
from sqlalchemy import (
    Executable,
    Table,
)

from tickwell.values.limits import MIB
from tickwell_scheduler.rows import Columns
from tickwell_scheduler.store.shapes import MANY, Shape, all_same, shape_of
from tickwell_scheduler.store.sql import FIRST, LAST, Sql
from tickwell_scheduler.store.tx import Prepared, Tx

_PACKET = 4 * MIB  # Escaping may double it, and MariaDB takes 16 MiB by default.
_MOST_FORMS = 32  # Of one statement. Batches of further shapes take the plain one.
_PLAIN = Shape()


class Statement:
    """Decorates a function that builds a statement. It is built once for each database, and
    again for each `Shape` of batch."""

    def __init__(
        self, build: Callable[[Sql], Executable], row: type[tuple[Any, ...]] | None = None
    ) -> None:
        """`row` is a named tuple with the fields that it selects."""
        self._build = build
        self._row = row
        self._forms: dict[tuple[str, Shape], tuple[Prepared, Sql]] = {}

    def fetch(self, tx: Tx, **parameters: Any) -> list[Any]:
        prepared, parts = self._prepare(tx, parameters)
        if len(parts) == 1:
            return tx.fetch(prepared, parts[0])
        return [row for part in parts for row in tx.fetch(prepared, part)]

    def run(self, tx: Tx, **parameters: Any) -> int:
        """Gives the number of rows changed."""
        prepared, parts = self._prepare(tx, parameters)
        return sum([tx.run(prepared, part) for part in parts])

    def defer(self, tx: Tx, **parameters: Any) -> None:
        """For a plain insert or update whose count is not needed. It may save a round trip."""
        prepared, parts = self._prepare(tx, parameters)
        for part in parts:
            tx.defer(prepared, part)

    def _prepare(self, tx: Tx, given: dict[str, Any]) -> tuple[Prepared, list[dict[str, Any]]]:
        prepared, sql = self._form(tx.dialect, _PLAIN)
        if [] in given.values():
            return prepared, []  # An empty batch matches nothing.
        if not sql.width:
            return prepared, [given]
        rows = given.pop("rows", None)
        if sql.takes_shapes and rows and len(rows) == 1:
            # A lone row shares all its fields, which makes one more form, and needs no table.
            given.update(zip(FIRST, rows[0], strict=False))
            return self._form(tx.dialect, Shape(tuple(range(sql.width))))[0], [given]
        columns = given.pop("columns", None) or list(zip(*rows, strict=True))
        if sql.takes_shapes and len(columns[0]) >= MANY:
            shape = shape_of(columns, sql.listable)
            if (tx.dialect, shape) in self._forms or len(self._forms) < _MOST_FORMS:
                prepared, _ = self._form(tx.dialect, shape)
                given |= {FIRST[n]: columns[n][0] for n in (*shape.shared, *shape.counting)}
                given |= {LAST: columns[0][-1]} if shape.counting else {}
                columns = [values for n, values in enumerate(columns) if shape.lists(n)]
        if tx.dialect == "postgresql" or not columns:
            for number, values in enumerate(columns):
                given[f"rows_{number}"] = values
            return prepared, [given]
        rows = list(zip(*columns, strict=True))
        return prepared, [given | {"rows": packet} for packet in _packets(rows)]

    def _form(self, dialect: str, shape: Shape) -> tuple[Prepared, Sql]:
        if (form := self._forms.get((dialect, shape))) is None:
            sql = Sql(dialect, shape)
            form = self._forms[dialect, shape] = (Prepared(self._build(sql), self._row), sql)
        return form


class Insertion:
    """Inserts rows of many fields, and sends no column that the whole batch leaves unset."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._unset = {
            each.name: None if each.nullable else 0
            for each in table.c
            if each.nullable or each.server_default
        }
        self._statements: dict[tuple[str, ...], Statement] = {}

    def run(self, tx: Tx, columns: Columns) -> None:
        """Takes at least one row."""
        first, *others = islice(zip(*columns.values(), strict=True), 2)
        if not others:
            return self._statement(tuple(columns)).defer(tx, rows=[first])
        unset = self._unset
        used = {
            name: values
            for name, values in columns.items()
            if name not in unset or values[0] != unset[name] or not all_same(values)
        }
        self._statement(tuple(used)).defer(tx, columns=list(used.values()))

    def _statement(self, names: tuple[str, ...]) -> Statement:
        if names not in self._statements:
            self._statements[names] = Statement(lambda sql: sql.insert(self._table, *names))
        return self._statements[names]


def _packets(rows: Sequence[object]) -> list[str]:
    data = msgspec.json.encode(rows)
    if len(data) <= _PACKET or len(rows) == 1:
        return [data.decode()]
    del data
    middle = len(rows) // 2
    return _packets(rows[:middle]) + _packets(rows[middle:])
