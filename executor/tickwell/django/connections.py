"""Does around each run what Django does around each request: closes stale connections."""

from collections.abc import AsyncIterator, Iterator

from asgiref.sync import ThreadSensitiveContext, sync_to_async
from django.db import connections
from django.db.backends.base.base import BaseDatabaseWrapper

from tickwell.context import CurrentRun


def fresh_connections(run: CurrentRun) -> Iterator[None]:
    for connection in _idle_connections():
        connection.close_if_unusable_or_obsolete()
        # Runs can be hours apart, so this asks the server whatever CONN_HEALTH_CHECKS says.
        if connection.connection is not None and not connection.is_usable():
            connection.close()
    try:
        yield
    finally:
        for connection in _idle_connections():
            connection.close_if_unusable_or_obsolete()


async def own_thread_for_queries(run: CurrentRun) -> AsyncIterator[None]:
    """Otherwise the queries of all `async def` handlers would queue for one shared connection."""
    async with ThreadSensitiveContext():
        try:
            yield
        finally:
            await sync_to_async(_close_connections)()


def _close_connections() -> None:
    for connection in _idle_connections():
        connection.close()


def _idle_connections() -> list[BaseDatabaseWrapper]:
    """This thread's, but for any that holds a test's transaction."""
    return [each for each in connections.all(initialized_only=True) if not each.in_atomic_block]
