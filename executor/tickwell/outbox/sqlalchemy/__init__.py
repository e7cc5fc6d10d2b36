"""The outbox for applications that use SQLAlchemy."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Connection, Engine, MetaData, event
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine, AsyncSession, async_scoped_session
from sqlalchemy.orm import Session, scoped_session

from tickwell.errors import InvalidInput, WrongState
from tickwell.outbox.base import DEFAULT_LEASE, DEFAULT_POLL, Outbox
from tickwell.outbox.sqlalchemy.executing import executing
from tickwell.outbox.sqlalchemy.tables import add_tables
from tickwell.outbox.store import Store
from tickwell.values.durations import Duration
from tickwell.values.text import quoted
lazy from tickwell.app import App

__all__ = ["SQLAlchemyOutbox"]


class SQLAlchemyOutbox(Outbox):
    """Adds two tables to `metadata`, for `create_all` or Alembic to make.

    Args:
        app: Its executors relay the entries.
        metadata: The application's own, such as `Base.metadata`.
        engine: What the relay reads through. An app factory or a test may set `outbox.engine`
            later instead.
        poll: How long an idle relay waits before it looks for other processes' entries.
        lease: How long a relay that has died or frozen holds up the next.
    """

    def __init__(
        self,
        app: App,
        metadata: MetaData,
        engine: Engine | AsyncEngine | None = None,
        *,
        poll: Duration = DEFAULT_POLL,
        lease: Duration = DEFAULT_LEASE,
    ) -> None:
        if not isinstance(metadata, MetaData):
            raise _wrong("metadata", metadata, "Give a MetaData, such as Base.metadata.")
        if not isinstance(engine, Engine | AsyncEngine | None):
            raise _wrong("engine", engine, "Give what create_engine or create_async_engine made.")
        super().__init__(app, poll=poll, lease=lease)
        self.engine: Engine | AsyncEngine | Connection | None = engine
        self.table = add_tables(metadata)

    @contextmanager
    def open(self) -> Iterator[Store]:
        if self.engine is None:
            raise WrongState("The outbox has no engine to read through. Set outbox.engine.")
        dialect, schema = self.engine.dialect, self.table.schema
        schema = dialect.identifier_preparer.quote_schema(schema) if schema else ""
        with executing(self.engine) as execute:
            yield Store(execute, self.app.name, dialect=dialect.name, schema=schema)

    def insert(self, transaction: object, row: dict[str, Any]) -> None:
        connection = self._connection_of(transaction)
        if _commits_each_statement(connection):
            raise _outside("is in AUTOCOMMIT mode. Use one that has transactions.")
        connection.execute(self.table.insert(), row)
        if self._is_relayed_here and not event.contains(connection, "commit", self._wake):
            event.listen(connection, "commit", self._wake)

    async def ainsert(self, transaction: object, row: dict[str, Any]) -> None:
        if isinstance(transaction, async_scoped_session):
            transaction = transaction()
        if not isinstance(transaction, AsyncSession | AsyncConnection):
            raise _misfit(transaction, "an AsyncSession or AsyncConnection", "submit")
        await transaction.run_sync(self.insert, row)

    def _connection_of(self, transaction: object) -> Connection:
        if isinstance(transaction, scoped_session):
            transaction = transaction()
        if not isinstance(transaction, Session | Connection):
            raise _misfit(transaction, "a Session or Connection", "await asubmit")
        # It would begin one by itself, which nothing might ever commit.
        if not transaction.in_transaction():
            raise _outside("has no open transaction. Call this before the commit, or in begin().")
        if isinstance(transaction, Connection):
            return transaction
        # The application's row locks come first, so entries are numbered in the order of commits.
        if transaction.autoflush:
            transaction.flush()
        return transaction.connection(bind_arguments={"clause": self.table.insert()})


def _commits_each_statement(connection: Connection) -> bool:
    pooled: Any = connection.connection
    # A usual set-up for SQLite leaves the driver in autocommit mode, and sends BEGIN itself.
    begun_by_hand = getattr(pooled.driver_connection, "in_transaction", False)
    return not begun_by_hand and connection.dialect.detect_autocommit_setting(
        pooled.dbapi_connection
    )


def _wrong(field: str, value: object, fix: str) -> InvalidInput:
    return InvalidInput(f"{field} is {quoted(value)}. {fix}", field=field)


def _misfit(transaction: object, wanted: str, twin: str) -> InvalidInput:
    fix = f"Give in_transaction() {wanted}; for the other kind, use `{twin}` and its like."
    return _wrong("transaction", transaction, fix)


def _outside(why: str) -> WrongState:
    return WrongState(
        f"The entry would not commit with the application's own changes: the session or "
        f"connection {why}",
        field="transaction",
    )
