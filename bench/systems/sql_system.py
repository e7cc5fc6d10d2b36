"""A system that keeps its runs in SQL. All of these are watched with the same statements."""

from abc import abstractmethod
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import ClassVar

from sqlalchemy import text

from bench.systems.system import System


class SqlSystem(System):
    # Each is what follows FROM, and its table has an indexed `id` that rises.
    unfinished_rows: ClassVar[str]
    succeeded_rows: ClassVar[str | None]

    @abstractmethod
    def serving(self) -> AbstractAsyncContextManager[None]:
        """As `running`."""

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with self.serving(), self.database.connect() as self._connection:
            await self.has_unfinished()  # Prepares the statement before any clock runs.
            yield

    async def has_unfinished(self) -> bool:
        # From the newest end, or each look would wade through all the deleted rows.
        newest = f"SELECT id FROM {self.unfinished_rows} ORDER BY id DESC LIMIT 1"
        return await self._connection.scalar(text(newest)) is not None

    async def count_unfinished(self) -> int:
        return await self._count(self.unfinished_rows)

    async def count_succeeded(self) -> int | None:
        return await self._count(self.succeeded_rows) if self.succeeded_rows else None

    async def execute(self, statement: str) -> None:
        await self._connection.execute(text(statement))

    async def ask(self, query: str) -> int:
        return int((await self._connection.execute(text(query))).scalar_one())

    async def _count(self, rows: str) -> int:
        return await self.ask(f"SELECT count(*) FROM {rows}")
