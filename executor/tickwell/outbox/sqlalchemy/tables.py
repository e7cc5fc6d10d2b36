"""The outbox's tables. `tickwell.django.models` has the same."""

from sqlalchemy import BigInteger, Column, Index, Integer, MetaData, String, Table, Text
from sqlalchemy.dialects.mysql import LONGTEXT

from tickwell.outbox.store import ENTRIES_TABLE, LEASES_TABLE
from tickwell.values.limits import NAME_LENGTH


def add_tables(metadata: MetaData) -> Table:
    """Gives the table of entries. Apps that share the metadata share the tables."""
    name = f"{metadata.schema}.{ENTRIES_TABLE}" if metadata.schema else ENTRIES_TABLE
    if name in metadata.tables:
        return metadata.tables[name]
    Table(
        LEASES_TABLE,
        metadata,
        Column("app", String(NAME_LENGTH), primary_key=True),
        Column("holder", String(200), nullable=False),
        Column("until_us", BigInteger, nullable=False),
    )
    return Table(
        ENTRIES_TABLE,
        metadata,
        Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
        Column("app", String(NAME_LENGTH), nullable=False),
        Column("line", String(32), nullable=False),
        Column("action", String(16), nullable=False),
        Column("body", Text().with_variant(LONGTEXT, "mysql", "mariadb"), nullable=False),
        Column("retry_at_us", BigInteger, nullable=False),
        Column("refusals", Integer, nullable=False),
        Column("error", Text, nullable=False),
        Index("tickwell_outbox_ready", "app", "retry_at_us", "id"),
        Index("tickwell_outbox_line", "line", "id"),
        # A relay that was frozen deletes by id, so an id must never be used again.
        sqlite_autoincrement=True,
    )
