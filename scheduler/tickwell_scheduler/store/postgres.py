"""Runs a transaction's statements straight on asyncpg.

Sending a small statement through SQLAlchemy costs several times what PostgreSQL needs to run it.
So here SQLAlchemy only writes the text, once, and lends the connection.
"""

from collections import namedtuple
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any, TypeVar

import asyncpg
from sqlalchemy import ClauseElement, Connection, CursorResult, Dialect, Executable
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.util import await_

from tickwell_scheduler.store.postgres_sessions import local_settings
from tickwell_scheduler.store.tx import Parameters, Prepared, Tx

T = TypeVar("T")

_BREAKS = (OSError, asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError)


class ConnectionLost(OSError):
    """The connection broke in use. A new one may well work."""


class _Text:
    """A statement as PostgreSQL takes it."""

    def __init__(self, compiled: SQLCompiler) -> None:
        self.sql = compiled.string
        self.as_row: Callable[[Any], Any] | None = None  # Known from its first answer.
        binds = [compiled.binds[name] for name in compiled.positiontup or ()]
        self._fixed = {
            compiled.bind_names[bind]: bind.effective_value for bind in binds if not bind.required
        }
        self._places = [
            (name, bind.type.dialect_impl(compiled.dialect).bind_processor(compiled.dialect))
            for name, bind in zip(compiled.positiontup or (), binds, strict=True)
        ]

    def arguments(self, parameters: Mapping[str, object]) -> list[object]:
        values = {**self._fixed, **parameters}
        return [adapt(values[name]) if adapt else values[name] for name, adapt in self._places]


def _text_of(statement: Executable, dialect: Dialect, parameters: Parameters) -> _Text | None:
    """None for a statement whose text depends on its parameters."""
    assert isinstance(statement, ClauseElement)
    compiled = statement.compile(dialect=dialect, column_keys=list(parameters))
    assert isinstance(compiled, SQLCompiler)
    varies = compiled.post_compile_params or compiled.literal_execute_params
    return None if varies else _Text(compiled)


class PostgresTx(Tx):
    """Its connection is in autocommit mode. Unless it `writes` or is behind a pooler, each
    statement stands alone, which at READ COMMITTED sees just what it would in a transaction."""

    def __init__(self, connection: Connection, *, writes: bool) -> None:
        super().__init__(connection)
        self._driver: asyncpg.Connection = connection.connection.driver_connection
        self._settings = local_settings(connection)
        self._needs_begin = writes or bool(self._settings)
        self._open = False

    def execute(
        self, statement: Executable, /, **parameters: object
    ) -> CursorResult[*tuple[Any, ...]]:
        self._begin()
        return super().execute(statement, **parameters)

    def fetch(self, prepared: Prepared, parameters: Parameters) -> list[Any]:
        if (text := self._text(prepared, parameters)) is None:
            return super().fetch(prepared, parameters)
        records = self._send(self._driver.fetch, text, parameters)
        if not records:
            return []
        if text.as_row is None:
            row = prepared.row or namedtuple("Row", records[0].keys(), rename=True)
            text.as_row = partial(tuple.__new__, row)
        return list(map(text.as_row, records))

    def run(self, prepared: Prepared, parameters: Parameters) -> int:
        if (text := self._text(prepared, parameters)) is None:
            return super().run(prepared, parameters)
        status: str = self._send(self._driver.execute, text, parameters)
        return int(status.rpartition(" ")[2])

    def commit(self) -> None:
        if self._open and self._wait(self._driver.execute("COMMIT")) != "COMMIT":
            raise AssertionError("A failed statement was passed over, so nothing was committed.")

    def roll_back(self) -> None:
        if self._open and not self._connection.invalidated:
            self._wait(self._driver.execute("ROLLBACK"))

    def _text(self, prepared: Prepared, parameters: Parameters) -> _Text | None:
        names = tuple(parameters)  # In an update, they say which columns are set.
        if names not in prepared.forms:
            dialect = self._connection.dialect
            prepared.forms[names] = _text_of(prepared.statement, dialect, parameters)
        text: _Text | None = prepared.forms[names]
        return text

    def _begin(self) -> None:
        if self._needs_begin and not self._open:
            self._open = True
            self._wait(
                self._driver.execute(f"BEGIN ISOLATION LEVEL READ COMMITTED{self._settings}")
            )

    def _send(self, how: Callable[..., Awaitable[T]], text: _Text, parameters: Parameters) -> T:
        self._begin()
        answer = self._wait(how(text.sql, *text.arguments(parameters)))
        self.begun = True
        return answer

    def _wait(self, request: Awaitable[T]) -> T:
        try:
            return await_(request)
        except BaseException as error:
            if isinstance(error, asyncpg.PostgresError) and error.severity_en == "ERROR":
                raise
            self._driver.terminate()  # Who knows what state it is in.
            self._connection.invalidate()
            if isinstance(error, _BREAKS):
                raise ConnectionLost(str(error) or type(error).__name__) from None
            raise
