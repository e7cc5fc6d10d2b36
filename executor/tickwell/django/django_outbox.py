"""The outbox for applications that use Django's ORM."""

import asyncio
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from asgiref.sync import AsyncToSync, SyncToAsync, sync_to_async
from django.apps import apps
from django.db import connections

from tickwell.app import App
from tickwell.errors import InvalidInput, WrongState
from tickwell.outbox.base import Outbox
from tickwell.outbox.store import Answer, Store
from tickwell.values.durations import Duration
from tickwell.values.text import quoted

_PARAMETER = re.compile(r":(\w+)")


class DjangoOutbox(Outbox):
    """Its entries join the `transaction.atomic()` that is open on `database`."""

    def __init__(self, app: App, database: str, *, poll: Duration, lease: Duration) -> None:
        if database not in connections:
            raise InvalidInput(
                f"database is {quoted(database)}. Give one of {', '.join(connections)}.",
                field="database",
            )
        super().__init__(app, poll=poll, lease=lease)
        self.database = database

    @contextmanager
    def open(self) -> Iterator[Store]:
        connection = connections[self.database]
        on_loop = asyncio._get_running_loop() is not None
        is_ours = not on_loop and connection.connection is None
        try:
            if is_ours:
                connection.set_autocommit(True)
            execute = self._execute_off_loop if on_loop else self._execute
            yield Store(execute, self.app.name, dialect=connection.vendor)
        finally:
            if is_ours:
                connection.close()

    def insert(self, transaction: object, row: dict[str, Any]) -> None:
        if transaction is not None:
            raise InvalidInput(
                f"transaction is {quoted(transaction)}. With Django, write in_transaction() with "
                "nothing in it, inside transaction.atomic().",
                field="transaction",
            )
        if not self._in_transaction():
            raise WrongState(
                "The entry would not commit with the application's own changes: no transaction is "
                f"open. Put both inside transaction.atomic(using={self.database!r}).",
                field="transaction",
            )
        apps.get_model("tickwell", "OutboxEntry").objects.using(self.database).create(**row)
        if self._is_relayed_here and connections[self.database].in_atomic_block:
            connections[self.database].on_commit(self._wake)

    async def ainsert(self, transaction: object, row: dict[str, Any]) -> None:
        await sync_to_async(self.insert)(transaction, row)

    def _in_transaction(self) -> bool:
        connection = connections[self.database]
        if not connection.in_atomic_block:
            return not connection.get_autocommit()
        # Not the one that TestCase opens, or the mistake would show only in production.
        return not all(getattr(each, "_from_testcase", False) for each in connection.atomic_blocks)

    def _execute(self, sql: str, /, **parameters: Any) -> Answer:
        with connections[self.database].cursor() as cursor:
            cursor.execute(_PARAMETER.sub(r"%(\1)s", sql), parameters or None)
            return Answer(cursor.fetchall() if cursor.description else [], cursor.rowcount)

    def _execute_off_loop(self, sql: str, /, **parameters: Any) -> Answer:
        """For async tests. Django allows no query on a loop, so this goes where awaited ones do."""
        thread = (
            getattr(AsyncToSync.executors, "current", None) or SyncToAsync.single_thread_executor
        )
        answer: Answer = thread.submit(self._execute, sql, **parameters).result()
        return answer
