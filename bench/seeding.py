"""Fills a stopped node's PostgreSQL with waiting runs, far sooner than submitting them could."""

import asyncio
import itertools
from collections.abc import Mapping

from tests.servers import DatabaseServer

TABLE = "tickwell_runs"
# Real ids are no lower than the clock in microseconds, so small ones are free.
VARIED = {"id": "n", "key": "'order-' || n", "due_at": "due_at + n", "ready_at": "ready_at + n"}
WRITERS = 2


async def seed_waiting_runs(server: DatabaseServer, url: str, copies: Mapping[int, int]) -> None:
    """Makes so many copies of each run, by its id. Each has its own key and due time."""

    async def execute(*statements: str) -> list[tuple[object, ...]]:
        return await asyncio.to_thread(server.execute, *statements, url=url)

    named = f"SELECT column_name FROM information_schema.columns WHERE table_name = '{TABLE}'"
    columns = [str(name) for (name,) in await execute(named)]
    values = ", ".join(VARIED.get(name, name) for name in columns)
    # Building an index once is several times quicker than keeping it up row by row.
    indexes = await execute(
        "SELECT indexrelid::regclass::text, pg_get_indexdef(indexrelid) FROM pg_index "
        f"WHERE indrelid = '{TABLE}'::regclass AND NOT indisprimary"
    )
    await execute(*(f"DROP INDEX {name}" for name, _ in indexes))
    first = 1
    for original, count in copies.items():
        bounds = [first + count * part // WRITERS for part in range(WRITERS + 1)]
        inserts = (
            f"INSERT INTO {TABLE} ({', '.join(columns)}) SELECT {values} FROM {TABLE}, "
            f"(SELECT generate_series({low}, {high - 1}) AS n) AS numbers WHERE id = {original}"
            for low, high in itertools.pairwise(bounds)
        )
        await asyncio.gather(*map(execute, inserts))
        first += count
    await execute("SET maintenance_work_mem = '1GB'", *(str(create) for _, create in indexes))
    # What autovacuum and the checkpointer would long since have done for a backlog of this size.
    await execute(*([f"VACUUM ANALYZE {TABLE}"] if first > 1 else []), "CHECKPOINT")
