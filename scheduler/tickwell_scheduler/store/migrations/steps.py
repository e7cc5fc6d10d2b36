"""What migrations are made of.

MySQL commits each change of schema by itself, so a migration may be cut off halfway and run again.
Each step here therefore does nothing if it has been done.

A released migration must do the same for ever, so nothing here comes from the live code, not even
the column types. Add to this file, and change nothing that a migration uses.
"""

import sqlalchemy as sa
from alembic import context, op
from sqlalchemy.dialects import mysql
from sqlalchemy.schema import SchemaItem

LONG_TEXT = sa.Text().with_variant(mysql.MEDIUMTEXT(), "mysql")
ROW_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
# MySQL has no partial indexes, and in full these would cost more than they are worth.
NOT_ON_MYSQL = {"tickwell_history_by_job_and_state"}


def exact_text(length: int) -> sa.String:
    return (
        sa.String(length)
        .with_variant(sa.String(length, collation="C"), "postgresql")
        .with_variant(sa.VARBINARY(4 * length), "mysql")
    )


def create_table(
    name: str, *items: SchemaItem, autoincrement: bool = False, fillfactor: int = 0
) -> None:
    op.create_table(
        name,
        *items,
        if_not_exists=True,
        sqlite_autoincrement=autoincrement,
        postgresql_with={"fillfactor": fillfactor} if fillfactor else None,
        mysql_engine="InnoDB",
        mysql_charset="utf8mb4",
    )


def create_index(
    name: str,
    table: str,
    columns: list[str],
    *,
    unique: bool = False,
    where: str = "",
    postgresql_where: str = "",
) -> None:
    if name in NOT_ON_MYSQL and op.get_context().dialect.name == "mysql":
        return
    if context.is_offline_mode() or not sa.inspect(op.get_bind()).has_index(table, name):
        postgresql_where = postgresql_where or where
        op.create_index(
            name,
            table,
            columns,
            unique=unique,
            sqlite_where=sa.text(where) if where else None,
            postgresql_where=sa.text(postgresql_where) if postgresql_where else None,
        )


def leave_room_in_primary_key(table: str, fillfactor: int) -> None:
    if op.get_context().dialect.name == "postgresql":
        op.execute(f"ALTER INDEX {table}_pkey SET (fillfactor = {fillfactor})")


def create_counter(name: str) -> None:
    counters = sa.table("tickwell_counters", sa.column("name", sa.String))
    op.execute(sa.insert(counters).prefix_with("IGNORE", dialect="mysql").values(name=name))


def require_release(oldest: str) -> None:
    """Records the oldest release that can still use the schema. Older nodes refuse to start."""
    schema = sa.table("tickwell_schema", sa.column("oldest_release", sa.String))
    op.execute(sa.delete(schema))
    op.execute(sa.insert(schema).values(oldest_release=oldest))
