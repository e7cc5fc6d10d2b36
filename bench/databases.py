"""Durable database servers on their default settings, with an empty database for each trial."""

import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import make_url
from sqlalchemy.ext.asyncio import AsyncConnection, create_async_engine
from sqlalchemy.pool import NullPool

from tests.servers import DatabaseServer, MariaDB, Postgres
from tests.servers.redis import Redis

TITLES = {"postgresql": "PostgreSQL", "mariadb": "MariaDB", "sqlite": "SQLite"}
STORES = {**TITLES, "redis": "Redis"}
SERVERS: dict[str, type[Postgres | MariaDB]] = {"postgresql": Postgres, "mariadb": MariaDB}

_DRIVERS = {"postgresql": "asyncpg", "mysql": "asyncmy", "sqlite": "aiosqlite"}


@dataclass(frozen=True)
class Database:
    url: str
    server_pids: tuple[int, ...] = ()

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[AsyncConnection]:
        """A connection for looking on, on which each statement sees the latest commits."""
        url = make_url(self.url)
        url = url.set(drivername=f"{url.drivername}+{_DRIVERS[url.drivername]}")
        engine = create_async_engine(url, poolclass=NullPool, isolation_level="AUTOCOMMIT")
        async with engine.connect() as connection:
            yield connection


class Databases(ExitStack):
    """Starts each server when it is first needed, and stops them all at the end."""

    def __init__(self) -> None:
        super().__init__()
        self._servers: dict[str, DatabaseServer] = {}

    def is_cold(self, kind: str) -> bool:
        """A new server has yet to make its log files and to touch its memory."""
        return kind in SERVERS and kind not in self._servers

    def server(self, kind: str) -> DatabaseServer:
        if kind not in self._servers:
            self._servers[kind] = self.enter_context(SERVERS[kind](durable=True))
        return self._servers[kind]

    @contextmanager
    def fresh(self, kind: str) -> Iterator[Database]:
        if kind == "sqlite":
            with tempfile.TemporaryDirectory(prefix="tickwell-sqlite-") as directory:
                yield Database(f"sqlite:///{directory}/tickwell.db")
            return
        if kind == "redis":
            with Redis() as redis:
                yield Database(redis.url, (redis.pid,))
            return
        server = self.server(kind)
        url = server.create_database()
        try:
            yield Database(url, (_pid_of(server),))
        finally:
            server.drop_database(url)  # Or the next trial would pay for cleaning up this one.


def _pid_of(server: DatabaseServer) -> int:
    (pid_file,) = Path(str(server.directory), "data").glob("*.pid")
    return int(pid_file.read_text().split()[0])
