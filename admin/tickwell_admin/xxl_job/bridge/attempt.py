"""One attempt, and what a bridge tells the cluster of it."""

import asyncio
from collections.abc import Awaitable, Callable

from tickwell.executor.attempt_log import Chunk
from tickwell.v1 import types_pb2 as pb
from tickwell.v1.executor_pb2 import Held, Report, Result
from tickwell_admin.xxl_job.bridge.context import Context
from tickwell_admin.xxl_job.bridge.memos import Ticket
from tickwell_admin.xxl_job.bridge.remote import Remote
from tickwell_admin.xxl_job.bridge.remote_log import RemoteLog

# A result waits this long for the end of its log. A Java executor waits 3 s for the answer.
LOG_PATIENCE = 1.5


class Attempt:
    def __init__(
        self,
        context: Context,
        run_id: int,
        attempt_id: int,
        remote: Remote | None,
        ticket: Ticket | None = None,
    ) -> None:
        self.id = attempt_id
        self.held = Held(run_id=run_id, attempt_id=attempt_id)
        self.ticket = ticket
        self.must_stop = bool(ticket and ticket.killed)
        self.news = asyncio.Event()  # It is to stop, or is over.
        self.is_over = False
        self.on_ended: Callable[[], None] = lambda: None
        self._context, self._remote = context, remote
        self._storing: asyncio.Task[None] | None = None
        self._log: RemoteLog | None = None
        self._copying: asyncio.Task[None] | None = None

    async def note(self, ticket: Ticket, *, stopping: bool = False) -> bool:
        """Stores the ticket, and says whether the attempt is still the run's current one."""
        self.ticket = ticket
        report = Report()
        said = report.progress.add(attempt_id=self.id, memo=ticket.encode())
        if stopping:
            said.progress.stopping = True
        return await self._context.courier.deliver(self.held, report)

    def copy_log_soon(self) -> None:
        """In the background, so that a slow log or an absent leader delays no kill."""
        if (self._copying is None or self._copying.done()) and (log := self._remote_log()):
            self._copying = self._context.chores.start(self._copy(log.news))

    def end(self, result: Result) -> asyncio.Task[None]:
        """Only the first result counts. The task is done once that is committed."""
        if self._storing is None:
            result.attempt_id, result.ended_at_us = self.id, self._context.cluster.now()
            result.started_at_us = self.ticket.sent_at if self.ticket else 0
            self._storing = self._context.chores.start(self._store(result), vital=True)
            self._set_over()
        return self._storing

    def let_go(self) -> None:
        """It is no longer this bridge's to watch: it has ended, or another bridge has it."""
        if self._storing is None:
            self._set_over()
            self.on_ended()

    def _set_over(self) -> None:
        self.is_over = True
        self.news.set()

    async def _store(self, result: Result) -> None:
        if result.outcome != pb.OUTCOME_HANDED_BACK and (log := self._remote_log()):
            copying = self._context.chores.start(self._copy(log.rest), vital=True)
            await asyncio.wait([copying], timeout=LOG_PATIENCE)
        await self._context.courier.deliver(self.held, Report(results=[result]))
        self.on_ended()

    def _remote_log(self) -> RemoteLog | None:
        if self._log is None and self._remote and self.ticket:
            limit = self._context.cluster.log_limit
            self._log = RemoteLog(self._remote, self.id, self.ticket, limit)
        return self._log

    async def _copy(self, read: Callable[[], Awaitable[list[Chunk]]]) -> None:
        chunks = await read()
        logs = [pb.LogChunk(attempt_id=self.id, position=at, text=text) for at, text in chunks]
        if logs:
            await self._context.courier.deliver(self.held, Report(logs=logs))
