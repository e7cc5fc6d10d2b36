"""How each database is connected to, and what its sessions are set to."""

import logging
import sqlite3
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, event
from sqlalchemy.ext.asyncio import AsyncEngine, create_async_engine

from tickwell.values.mysql import connection_arguments
from tickwell_scheduler.settings import StartupError
from tickwell_scheduler.store.postgres_sessions import set_up_sessions
from tickwell_scheduler.store.sqlite_cursor import use_one_trip_cursors
from tickwell_scheduler.store.url import asyncpg_dsn

# A node that freezes inside a transaction loses it, and its locks, after this many seconds.
ABANDON_AFTER = 3
CONNECT_TIMEOUT = 5
SESSION_NAME = "tickwell"
# A primary that has been replaced may go on answering reads. Only a write finds that out.
READERS_RECONNECT_AFTER = 300
OLDEST_SQLITE = (3, 35)
_SQLITE_PRAGMAS = (
    "journal_mode=WAL",
    "synchronous=FULL",
    "fullfsync=ON",  # On macOS a plain fsync does not reach the disk.
    "cache_size=-16000",
    "temp_store=MEMORY",
)

_create = partial(
    create_async_engine, hide_parameters=True, pool_use_lifo=True, pool_reset_on_return=None
)


def open_engine(url: URL, *, size: int, writes: bool = True, patient: bool = False) -> AsyncEngine:
    """A pool of at most `size` connections. A `patient` one never abandons a transaction."""
    match url.get_backend_name():
        case "sqlite":
            return _sqlite(url, size=size, writes=writes)
        case "postgresql":
            return _postgresql(url, size, patient, writes)
        case _:
            return _mysql(url, size, patient, writes)


def _sqlite(url: URL, *, size: int, writes: bool) -> AsyncEngine:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise StartupError(f"SQLite is {sqlite3.sqlite_version}; Tickwell needs 3.35 or newer.")
    try:
        Path(str(url.database)).parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StartupError(f"Cannot make the folder for {url.database}: {error}") from None
    engine = _create(
        url, pool_size=size, max_overflow=0, connect_args={"isolation_level": None, "timeout": 30}
    )

    @event.listens_for(engine.sync_engine, "connect")
    def set_up(connection: Any, _: object) -> None:
        use_one_trip_cursors(connection.driver_connection)
        cursor = connection.cursor()
        for pragma in _SQLITE_PRAGMAS:
            cursor.execute(f"PRAGMA {pragma}")
        cursor.close()

    @event.listens_for(engine.sync_engine, "begin")
    def begin(connection: Connection) -> None:
        # Taking the write lock up front stands in for the row locks that SQLite lacks.
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")

    return engine


def _postgresql(url: URL, size: int, patient: bool, writes: bool) -> AsyncEngine:
    # The live table swings between empty and huge faster than its statistics follow. Every hot
    # statement has one index that suits it, so the planner is left no other choice.
    session = {"enable_seqscan": "off", "enable_bitmapscan": "off", "jit": "off"}
    if not writes:
        # The plan that suits one search of history may be hopeless for the next. Each reads a few
        # thousand scattered rows, which beats reading around them, and is too little for workers.
        session |= {"plan_cache_mode": "force_custom_plan", "random_page_cost": "1.1"}
        session["max_parallel_workers_per_gather"] = "0"
    if not patient:
        session["idle_in_transaction_session_timeout"] = f"{ABANDON_AFTER}s"
        session["tcp_user_timeout"] = f"{ABANDON_AFTER}s"  # Frozen while reading a large answer.
    name = "tickwell-migration" if patient else SESSION_NAME
    engine = _create(
        "postgresql+asyncpg://",
        pool_size=size,
        max_overflow=0,
        pool_recycle=-1 if writes else READERS_RECONNECT_AFTER,
        isolation_level="READ COMMITTED" if patient else "AUTOCOMMIT",  # See `PostgresTx`.
        connect_args={
            "statement_cache_size": 400,
            "dsn": asyncpg_dsn(url),
            "server_settings": {"application_name": name},  # A pooler passes on few others.
            "timeout": CONNECT_TIMEOUT,
        },
    )
    set_up_sessions(engine, session)
    return engine


def _mysql(url: URL, size: int, patient: bool, writes: bool) -> AsyncEngine:
    try:
        connect_args = connection_arguments("--db", url.query)
    except ValueError as error:
        raise StartupError(str(error)) from None
    connect_args["connect_timeout"] = CONNECT_TIMEOUT
    engine = _create(
        url.set(query={}),
        pool_size=size,
        max_overflow=0,
        pool_recycle=-1 if writes else READERS_RECONNECT_AFTER,
        isolation_level="READ COMMITTED",
        connect_args=connect_args,
    )

    # It logs a warning for each row that INSERT IGNORE passes over.
    logging.getLogger("asyncmy").setLevel(logging.ERROR)

    @event.listens_for(engine.sync_engine, "connect")
    def set_up(connection: Any, _: object) -> None:
        session: dict[str, object] = {"sql_mode": "'TRADITIONAL'"}
        session["time_zone"] = "'+00:00'"
        mariadb = getattr(engine.dialect, "is_mariadb", False)
        cursor = connection.cursor()
        if mariadb:
            session["in_predicate_conversion_threshold"] = 0  # Keep long IN lists on the index.
            # With it, an update waits even for locked rows that it would not change.
            cursor.execute("SHOW VARIABLES LIKE 'innodb_snapshot_isolation'")
            session |= {name: "OFF" for name, _ in cursor.fetchall()}
        if not patient:
            # MySQL has no limit for idle transactions alone, so its idle connections go too.
            idle = "idle_transaction_timeout" if mariadb else "wait_timeout"
            session |= dict.fromkeys([idle, "net_read_timeout", "net_write_timeout"], ABANDON_AFTER)
        cursor.execute("SET " + ", ".join(f"{name} = {value}" for name, value in session.items()))
        cursor.close()

    return engine
