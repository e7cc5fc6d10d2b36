"""Runs the relay's statements on an engine of either kind, and blocks until each is done."""

import asyncio
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

from sqlalchemy import Connection, Engine, StaticPool, text
from sqlalchemy.ext.asyncio import AsyncEngine
from sqlalchemy.util import greenlet_spawn

from tickwell.outbox.store import Answer, Execute


@contextmanager
def executing(source: Engine | AsyncEngine | Connection) -> Iterator[Execute]:
    if isinstance(source, Connection):  # A test's, inside the transaction that it will roll back.
        yield partial(_execute, source)
    elif isinstance(source, Engine):
        yield partial(_execute_alone, source.execution_options(isolation_level="AUTOCOMMIT"))
    else:
        with _executing_async(source.sync_engine) as execute:
            yield execute


@contextmanager
def _executing_async(shared: Engine) -> Iterator[Execute]:
    """An async connection belongs to the loop that made it, so this has its own loop and pool."""
    in_memory = isinstance(shared.pool, StaticPool)  # A new pool would be a new, empty database.
    pool = shared.pool if in_memory else shared.pool.recreate()
    engine = Engine(pool, shared.dialect, shared.url).execution_options(
        isolation_level="AUTOCOMMIT"
    )
    runner = asyncio.Runner()
    with ThreadPoolExecutor(1) as thread:

        def execute(sql: str, /, **parameters: object) -> Answer:
            work = greenlet_spawn(partial(_execute_alone, engine, sql, **parameters))
            answer: Answer = thread.submit(runner.run, work).result()
            return answer

        try:
            yield execute
        finally:
            if not in_memory:
                thread.submit(runner.run, greenlet_spawn(pool.dispose)).result()
            thread.submit(runner.close).result()


def _execute_alone(engine: Engine, sql: str, /, **parameters: object) -> Answer:
    with engine.begin() as connection:
        return _execute(connection, sql, **parameters)


def _execute(connection: Connection, sql: str, /, **parameters: object) -> Answer:
    result = connection.execute(text(sql), parameters)
    return Answer(result.all(), 0) if result.returns_rows else Answer([], result.rowcount)
