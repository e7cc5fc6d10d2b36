"""The pieces of a statement that differ between databases.

A batch travels as arrays on PostgreSQL and as one JSON text elsewhere, so its cost in Python
hardly depends on its size.
"""

from typing import Any

from sqlalchemy import (
    ARRAY,
    BigInteger,
    ColumnCollection,
    ColumnElement,
    FromClause,
    Insert,
    Integer,
    Table,
    Text,
    Update,
    any_,
    bindparam,
    cast,
    column,
    func,
    insert,
    literal_column,
    select,
    text,
    type_coerce,
    update,
)
from sqlalchemy.dialects import postgresql

from tickwell_scheduler.store.list_parameters import Bracketed, JsonList, array_parameter
from tickwell_scheduler.store.shapes import Shape

# The parameters for a batch's `Shape`: the first row's fields, and the last id of a stretch.
FIRST = [f"first_{position}" for position in range(64)]
LAST = "last_id"

Fields = ColumnCollection[str, ColumnElement[Any]]


class Sql:
    def __init__(self, dialect: str, shape: Shape) -> None:
        self.dialect = dialect
        self._shape = shape
        # What the statement turns out to take.
        self.width = 0
        self.takes_shapes = False
        self.listable: set[int] | None = None  # As `shape_of` takes it.
        self.tables: list[FromClause] = []  # That of `fields`, if its shape needs one.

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
        """The columns of `rows`, for a statement that needs no name for their table. So they may
        come in any `Shape`, which spares the database reading what they have in common. In a
        stretch the others count from the first, which is the id of the table that is walked."""
        self.takes_shapes = True
        shape = self._shape
        listed = {n: like for n, like in enumerate(likes) if shape.lists(n)}
        values = {
            n: self._parameter(FIRST[n], like) for n, like in enumerate(likes) if n not in listed
        }
        if shape.counting:
            offset = likes[0] - values[0]
            values |= {n: values[n] + offset for n in shape.counting}
            for number, (n, like) in enumerate(listed.items()):
                array = select(array_parameter(f"rows_{number}", like)).scalar_subquery()
                values[n] = type_coerce(array, ARRAY(BigInteger))[offset + 1]
        elif listed:
            self.tables = [table := self.rows(*listed.values(), one_plan=True)]
            values |= dict(zip(listed, table.c, strict=True))
        return select(*(values[n].label(like.key) for n, like in enumerate(likes))).selected_columns

    def matched(
        self, key: ColumnElement[Any], *likes: ColumnElement[Any], updating: bool = False
    ) -> tuple[Fields, ColumnElement[bool]]:
        """`fields` that start with a table's id, and what matches them with that table's rows.

        On MySQL only an update may walk a stretch. Others would wait for the row that follows it.
        """
        given = self.fields(key, *likes)
        if self.dialect == "postgresql":  # It finds a number in an array at once, by its position.
            self.listable = {n for n, like in enumerate(likes, 1) if isinstance(like.type, Integer)}
        elif updating:
            self.listable = set()
        if not self._shape.counting:
            return given, self.joins(key, given[0])
        first, last = (self._parameter(name, key) for name in (FIRST[0], LAST))
        if self.dialect == "postgresql":  # As with `one_plan`.
            first, last = (select(end).scalar_subquery() for end in (first, last))
        return given, key.between(first, last)

    def _parameter(self, name: str, like: ColumnElement[Any]) -> ColumnElement[Any]:
        kind = BigInteger() if isinstance(like.type, Integer) else Text()
        value: ColumnElement[Any] = bindparam(name, type_=kind)
        return cast(value, kind) if self.dialect == "postgresql" else value

    def joins(self, key: ColumnElement[Any], given: ColumnElement[Any]) -> ColumnElement[bool]:
        """Matches a table's indexed `key` with a column of `rows`."""
        if self.dialect == "postgresql" and self.width:
            # With `=`, a planner that believes the table empty scans all of it for each row.
            return key.between(given, given)
        return key == given

    def update(self, table: Table, *names: str) -> Update:
        """Sets the named columns from `rows`, each of which has an id before those."""
        columns = (table.c[name] for name in names)
        given, matching = self.matched(table.c.id, *columns, updating=True)
        return update(table).where(matching).values({name: given[name] for name in names})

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
