"""Gives PostgreSQL sessions their settings, whether or not a pooler is in between.

Behind a pooler such as PgBouncer, each transaction may get another session, which other clients use
too. So there, settings are made anew in each transaction and end with it, and no statement is kept.
A pooler is told by the process id that it announces, which is not that of the session behind it.
"""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, Dialect, event
from sqlalchemy.ext.asyncio import AsyncEngine
from sqlalchemy.pool import ConnectionPoolEntry
from sqlalchemy.util import await_

_SETTINGS = "tickwell.local_settings"
_NO_KEPT_STATEMENTS = {"statement_cache_size": 0, "prepared_statement_cache_size": 0}


def set_up_sessions(engine: AsyncEngine, settings: Mapping[str, str]) -> None:
    for_good = ", ".join(f"set_config('{k}', '{v}', false)" for k, v in settings.items())
    for_now = "".join(f"; SET LOCAL {name} = '{value}'" for name, value in settings.items())
    pooled = False

    def took_settings(driver: Any) -> bool:
        query = f"SELECT {for_good} WHERE pg_backend_pid() = {driver.get_server_pid()}"
        try:
            return bool(await_(driver.execute(query)) == "SELECT 1")
        except BaseException:
            driver.terminate()
            raise

    @event.listens_for(engine.sync_engine, "do_connect")
    def connect(dialect: Dialect, entry: ConnectionPoolEntry, _: object, options: Any) -> object:
        nonlocal pooled
        if not pooled:
            connection = dialect.connect(**options)
            if took_settings(dialect.get_driver_connection(connection)):
                return connection
            pooled = True
            connection.close()
        entry.info[_SETTINGS] = for_now
        return dialect.connect(**options | _NO_KEPT_STATEMENTS)


def local_settings(connection: Connection) -> str:
    """What must follow each BEGIN. Nothing, on a direct connection."""
    settings: str = connection.info.get(_SETTINGS, "")
    return settings
