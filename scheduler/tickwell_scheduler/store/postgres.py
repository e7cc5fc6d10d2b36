"""Runs a transaction's statements straight on asyncpg.

Sending a small statement through SQLAlchemy costs several times what PostgreSQL needs to run it.
So here SQLAlchemy only writes the text, once, and lends the connection.
"""

import asyncio
from collections import namedtuple
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import asyncpg
from sqlalchemy import Connection, CursorResult, Executable
from sqlalchemy.util import await_

from tickwell_scheduler.rows import maker
from tickwell_scheduler.store.postgres_sessions import local_settings
from tickwell_scheduler.store.postgres_text import Text, as_one, text_of
from tickwell_scheduler.store.tx import Parameters, Prepared, Tx

CANCEL_PATIENCE = 1.0  # Seconds.
_BREAKS = (OSError, asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError)


class ConnectionLost(OSError):
    """The connection broke in use. A new one may well work."""


class PostgresTx(Tx):
    """Its connection is in autocommit mode, and it says BEGIN only when it must. Until then each
    statement stands alone, which at READ COMMITTED sees just what it would in a transaction."""

    def __init__(self, connection: Connection, *, writes: bool) -> None:
        super().__init__(connection)
        self._driver: asyncpg.Connection = connection.connection.driver_connection
        self._settings = local_settings(connection)  # Behind a pooler, each transaction sets them.
        self._writes = writes
        self._open = self._committing = False
        self._deferred: list[Text] = []
        self._deferred_arguments: list[object] = []

    def execute(
        self, statement: Executable, /, **parameters: object
    ) -> CursorResult[*tuple[Any, ...]]:
        self._catch_up(changing=self._writes)
        return super().execute(statement, **parameters)

    def fetch(self, prepared: Prepared, parameters: Parameters) -> list[Any]:
        if (text := self._text(prepared, parameters)) is None:
            return super().fetch(prepared, parameters)
        records = self._send(self._driver.fetch, text, parameters)
        if not records:
            return []
        if text.as_row is None:
            text.as_row = maker(prepared.row or namedtuple("Row", records[0].keys(), rename=True))
        return list(map(text.as_row, records))

    def run(self, prepared: Prepared, parameters: Parameters) -> int:
        if (text := self._text(prepared, parameters)) is None:
            return super().run(prepared, parameters)
        status: str = self._send(self._driver.execute, text, parameters)
        return int(status.rpartition(" ")[2])

    def defer(self, prepared: Prepared, parameters: Parameters) -> None:
        if (text := self._text(prepared, parameters)) is None:
            return super().defer(prepared, parameters)
        if any(each.table is text.table for each in self._deferred):
            self._catch_up(changing=True)  # Parts of one statement do not see each other's changes.
        self._deferred.append(text)
        self._deferred_arguments += text.arguments(parameters)

    def prepare_commit(self) -> None:
        if self._deferred and (self._open or self._settings):
            self._catch_up(changing=True)

    def commit(self) -> None:
        self._committing = self._writes
        if self._deferred:
            self._send_deferred()  # One statement is a transaction by itself.
        elif self._open and self._wait(self._driver.execute("COMMIT")) != "COMMIT":
            raise AssertionError("A failed statement was passed over, so nothing was committed.")

    def roll_back(self) -> None:
        if self._open and not self._connection.invalidated:
            self._wait(self._driver.execute("ROLLBACK"))

    def _text(self, prepared: Prepared, parameters: Parameters) -> Text | None:
        names = tuple(parameters)  # In an update, they say which columns are set.
        if names not in prepared.forms:
            dialect = self._connection.dialect
            prepared.forms[names] = text_of(prepared.statement, dialect, parameters)
        text: Text | None = prepared.forms[names]
        return text

    def _catch_up(self, *, changing: bool) -> None:
        """Does what must come before the next statement."""
        if not self._open and (changing or self._deferred or self._settings):
            self._open = True
            begin = f"BEGIN ISOLATION LEVEL READ COMMITTED{self._settings}"
            self._wait(self._driver.execute(begin))
        if self._deferred:
            self._send_deferred()

    def _send_deferred(self) -> None:
        sql, arguments = as_one(tuple(self._deferred)), self._deferred_arguments
        self._deferred, self._deferred_arguments = [], []
        self._wait(self._driver.execute(sql, *arguments))
        self.begun = True

    def _send[T](self, how: Callable[..., Awaitable[T]], text: Text, parameters: Parameters) -> T:
        self._catch_up(changing=not text.only_looks)
        answer = self._wait(how(text.sql, *text.arguments(parameters)))
        self.begun = True
        return answer

    def _wait[T](self, request: Awaitable[T]) -> T:
        try:
            return await_(request)
        except BaseException as error:
            if isinstance(error, asyncpg.PostgresError) and error.severity_en == "ERROR":
                raise
            # A commit that is cancelled stops waiting for a standby, and shows all the same.
            self._hang_up(cancel=isinstance(error, asyncio.CancelledError) and not self._committing)
            # The driver raises a `DataError` itself, for an argument that it cannot send.
            if isinstance(error, _BREAKS) and not isinstance(error, asyncpg.DataError):
                raise ConnectionLost(str(error) or type(error).__name__) from None
            raise

    def _hang_up(self, *, cancel: bool) -> None:
        """A statement that is not cancelled goes on in the server, and keeps its locks."""
        try:
            if cancel:
                with suppress(*_BREAKS):
                    await_(asyncio.wait_for(self._driver.close(), CANCEL_PATIENCE))
        finally:
            self._driver.terminate()  # Who knows what state it is in.
            self._connection.invalidate()
