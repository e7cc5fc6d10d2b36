"""Which rows an index holds, on the databases that can be told."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import text


def conditions(columns: Sequence[str], where: str | None) -> dict[str, Any]:
    """The options for SQLAlchemy's `Index`."""
    if where:
        return {"postgresql_where": text(where), "sqlite_where": text(where)}
    if "id" in columns[1:]:
        # This leaves no row out, but bars the index to a statement that gives only an id. With
        # stale statistics, PostgreSQL would read all of it for each id of a batch.
        return {"postgresql_where": text(f"{columns[0]} IS NOT NULL")}
    return {}
