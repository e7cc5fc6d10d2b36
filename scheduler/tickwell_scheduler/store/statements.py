"""Statements that take a whole batch at once, written once for every database.

A batch travels as arrays on PostgreSQL and as one JSON text elsewhere, so its cost in Python
hardly depends on its size, and each statement is compiled and prepared once.
"""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any

import msgspec
from sqlalchemy import (
    BigInteger,
    ColumnCollection,
    ColumnElement,
    Executable,
    FromClause,
    Insert,
    Integer,
    Table,
    Text,
    any_,
    bindparam,
    cast,
    column,
    func,
    insert,
    literal_column,
    select,
    text,
)
from sqlalchemy.dialects import postgresql

from tickwell.values.limits import MIB
from tickwell_scheduler.rows import Columns
from tickwell_scheduler.store.list_parameters import Bracketed, JsonList, array_parameter
from tickwell_scheduler.store.tx import Prepared, Tx

_PACKET = 4 * MIB  # Escaping may double it, and MariaDB takes 16 MiB by default.
# Among fewer rows, that a field is the same in all rows is luck, and not worth another statement.
# A lone row shares all its fields, which makes only one more, and needs no table at all.
_MANY = 40
_MOST_FORMS = 32
_SHARED = [f"shared_{position}" for position in range(64)]

Fields = ColumnCollection[str, ColumnElement[Any]]


class Sql:
    """The pieces of a statement that differ between databases."""

    def __init__(self, dialect: str, shared: tuple[int, ...] = ()) -> None:
        self.dialect = dialect
        self.width = 0
        self.can_share = False
        self.tables: list[FromClause] = []  # That of `fields`, unless it is a lone row.
        self._shared = shared  # The positions of the fields that are the same in all rows.

    def among(self, target: ColumnElement[Any], name: str) -> ColumnElement[bool]:
        """`target IN` the list passed as `name`."""
        if self.dialect == "postgresql":
            return target == any_(array_parameter(name, target))
        if self.dialect == "sqlite":
            items = func.json_each(bindparam(name, type_=JsonList)).table_valued("value")
            return target.in_(select(items.c.value))
        return target.bool_op("IN")(bindparam(name, type_=Bracketed))

    def rows(self, *likes: ColumnElement[Any], one_plan: bool = False) -> FromClause:
        """A table of the tuples passed as `rows`, or of the sequences passed as `columns`. Its
        columns are named and typed like these.

        With `one_plan`, PostgreSQL cannot see them, and so does not plan each small batch anew.
        That suits a statement with only one good plan, and not a search of history.
        """
        self.width = len(likes)
        columns = [column(str(like.key), like.type) for like in likes]
        if self.dialect == "postgresql":
            arrays = [array_parameter(f"rows_{n}", like) for n, like in enumerate(likes)]
            if one_plan:
                arrays = [select(array).scalar_subquery() for array in arrays]
            # After FROM, each array would first be copied into a table of its own.
            pairs = zip(arrays, columns, strict=True)
            unnested = (func.unnest(array, type_=it.type).label(it.key) for array, it in pairs)
            return select(*unnested).subquery("batch")
        if self.dialect == "sqlite":
            item = func.json_each(bindparam("rows")).table_valued("value").c.value
            fields = [
                func.json_extract(item, literal_column(f"'$[{n}]'"), type_=each.type).label(
                    each.key
                )
                for n, each in enumerate(columns)
            ]
            return select(*fields).subquery("batch")
        paths = ", ".join(
            f"`{each.key}` "
            f"{'BIGINT' if isinstance(each.type, Integer) else 'LONGTEXT CHARACTER SET utf8mb4'} "
            f"PATH '$[{n}]'"
            for n, each in enumerate(columns)
        )
        table = func.json_table(bindparam("rows"), text(f"'$[*]' COLUMNS ({paths})"))
        return table.table_valued(*columns, name="batch")

    def fields(self, *likes: ColumnElement[Any]) -> Fields:
        """The columns of `rows`, for a statement that needs no name for their table. A field that
        is the same in all the rows is sent once, which spares the database reading it."""
        self.can_share = True
        if varying := [like for n, like in enumerate(likes) if n not in self._shared]:
            self.tables = [self.rows(*varying, one_plan=True)]
        return select(
            *(
                self._once(n, like) if n in self._shared else self.tables[0].c[str(like.key)]
                for n, like in enumerate(likes)
            )
        ).selected_columns

    def _once(self, position: int, like: ColumnElement[Any]) -> ColumnElement[Any]:
        kind = BigInteger() if isinstance(like.type, Integer) else Text()
        value: ColumnElement[Any] = bindparam(_SHARED[position], type_=kind)
        return (cast(value, kind) if self.dialect == "postgresql" else value).label(like.key)

    def joins(self, key: ColumnElement[Any], given: ColumnElement[Any]) -> ColumnElement[bool]:
        """Matches a table's indexed `key` with a column of `rows`."""
        if self.dialect == "postgresql" and self.width:
            # With `=`, a planner that believes the table empty scans all of it for each row.
            return key.between(given, given)
        return key == given

    def insert(self, table: Table, *names: str, skip_existing: bool = False) -> Insert:
        """Inserts `rows`, whose fields are the named columns."""
        source = select(*self.fields(*(table.c[name] for name in names)))
        if not skip_existing:
            return insert(table).from_select(names, source)
        if self.dialect == "postgresql":
            return postgresql.insert(table).from_select(names, source).on_conflict_do_nothing()
        ignore = "OR IGNORE" if self.dialect == "sqlite" else "IGNORE"
        return insert(table).prefix_with(ignore).from_select(names, source)

    def now(self) -> ColumnElement[int]:
        """The database's clock, in microseconds."""
        return literal_column(
            {
                "postgresql": "(extract(epoch from clock_timestamp()) * 1000000)::bigint",
                "sqlite": "cast((julianday('now') - 2440587.5) * 86400000000 as integer)",
                "mysql": "cast(unix_timestamp(now(6)) * 1000000 as signed)",
            }[self.dialect]
        )


class Statement:
    """Decorates a function that builds a statement. It is built once for each database, and
    again for each set of fields that a batch shares."""

    def __init__(
        self, build: Callable[[Sql], Executable], row: type[tuple[Any, ...]] | None = None
    ) -> None:
        """`row` is a named tuple with the fields that it selects."""
        self._build = build
        self._row = row
        self._forms: dict[tuple[str, tuple[int, ...]], tuple[Prepared, Sql]] = {}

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
        prepared, sql = self._form(tx.dialect, ())
        if [] in given.values():
            return prepared, []  # An empty batch matches nothing.
        if not sql.width:
            return prepared, [given]
        rows = given.pop("rows", None)
        if sql.can_share and rows and len(rows) == 1:
            given.update(zip(_SHARED, rows[0], strict=False))
            return self._form(tx.dialect, tuple(range(sql.width)))[0], [given]
        columns = given.pop("columns", None) or list(zip(*rows, strict=True))
        if sql.can_share and len(columns[0]) >= _MANY:
            shared = tuple(n for n, values in enumerate(columns) if n and _all_same(values))
            if (tx.dialect, shared) in self._forms or len(self._forms) < _MOST_FORMS:
                prepared, _ = self._form(tx.dialect, shared)
                given |= {_SHARED[n]: columns[n][0] for n in shared}
                columns = [values for n, values in enumerate(columns) if n not in shared]
        if tx.dialect == "postgresql":
            for number, values in enumerate(columns):
                given[f"rows_{number}"] = values
            return prepared, [given]
        rows = list(zip(*columns, strict=True))
        return prepared, [given | {"rows": packet} for packet in _packets(rows)]

    def _form(self, dialect: str, shared: tuple[int, ...]) -> tuple[Prepared, Sql]:
        if (form := self._forms.get((dialect, shared))) is None:
            sql = Sql(dialect, shared)
            form = self._forms[dialect, shared] = (Prepared(self._build(sql), self._row), sql)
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
            if name not in unset or values[0] != unset[name] or not _all_same(values)
        }
        self._statement(tuple(used)).defer(tx, columns=list(used.values()))

    def _statement(self, names: tuple[str, ...]) -> Statement:
        if names not in self._statements:
            self._statements[names] = Statement(lambda sql: sql.insert(self._table, *names))
        return self._statements[names]


def _all_same(values: Sequence[object]) -> bool:
    return values[0] == values[-1] and values.count(values[0]) == len(values)


def _packets(rows: Sequence[object]) -> list[str]:
    data = msgspec.json.encode(rows)
    if len(data) <= _PACKET or len(rows) == 1:
        return [data.decode()]
    del data
    middle = len(rows) // 2
    return _packets(rows[:middle]) + _packets(rows[middle:])
