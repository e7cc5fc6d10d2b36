"""A cursor that makes one trip to aiosqlite's thread for each statement.

aiosqlite's own makes four: to open, execute, fetch and close. A trip costs more than most
statements do.
"""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import Any, Self


def use_one_trip_cursors(connection: Any) -> None:
    """Takes an `aiosqlite.Connection`."""
    connection.cursor = partial(_Cursor, connection)


class _Cursor:
    """As much of `aiosqlite.Cursor` as SQLAlchemy uses, which fetches all rows at once anyway."""

    description: Any = None
    lastrowid: int | None = None
    rowcount = -1

    def __init__(self, connection: Any) -> None:
        self._connection = connection
        self._rows: list[Any] = []

    async def __aenter__(self) -> Self:
        return self

    async def execute(self, sql: str, parameters: Any = ()) -> None:
        await self._connection._execute(self._run, sqlite3.Cursor.execute, sql, parameters)

    async def executemany(self, sql: str, parameters: Any) -> None:
        await self._connection._execute(self._run, sqlite3.Cursor.executemany, sql, parameters)

    async def fetchall(self) -> list[Any]:
        rows, self._rows = self._rows, []
        return rows

    async def close(self) -> None:
        """`_run` has left nothing open, even if its caller was cancelled."""

    def _run(self, method: Callable[..., sqlite3.Cursor], sql: str, parameters: Any) -> None:
        with closing(self._connection._conn.cursor()) as cursor:
            self._rows = method(cursor, sql, parameters).fetchall()
            self.description, self.rowcount = cursor.description, cursor.rowcount
            self.lastrowid = cursor.lastrowid
