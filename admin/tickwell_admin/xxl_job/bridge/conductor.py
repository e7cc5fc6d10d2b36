"""Takes the attempts of one executor from their start to their end."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Coroutine, Iterable
from contextlib import AbstractAsyncContextManager, nullcontext
from functools import partial
from typing import Any

from tickwell.v1 import types_pb2 as pb
from tickwell.v1.executor_pb2 import Dispatch, Kept, Start, Welcome
from tickwell.values.instants import SECOND
from tickwell_admin.xxl_job.bridge import outcomes
from tickwell_admin.xxl_job.bridge.attempt import Attempt
from tickwell_admin.xxl_job.bridge.context import Context
from tickwell_admin.xxl_job.bridge.memos import Kind, Ticket
from tickwell_admin.xxl_job.bridge.probe import Probe
from tickwell_admin.xxl_job.bridge.sender import JobIds, Sender
from tickwell_admin.xxl_job.bridge.watch import watch


class Conductor:
    def __init__(self, context: Context, probe: Probe, on_idle: Callable[[], None]) -> None:
        self.attempts: dict[int, Attempt] = {}
        self.connected = False
        self._context, self._remote, self._on_idle = context, probe.remote, on_idle
        self._job_ids = JobIds()
        self._sender = Sender(context, probe, self._job_ids)
        self._turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def welcome(self, welcome: Welcome) -> None:
        kept = {each.attempt_id: each for each in welcome.kept}
        self.let_go(self.attempts.keys() - kept.keys() - set(welcome.stop_attempt_ids))
        for each in kept.values():
            if (known := self.attempts.get(each.attempt_id)) is None:
                self._inherit(each)
            elif known.ticket and not each.memo:  # The database is back from a backup.
                self._context.chores.start(known.note(known.ticket))
        self._stop(welcome.stop_attempt_ids)

    def obey(self, dispatch: Dispatch) -> None:
        if dispatch.starts:
            self._context.cluster.set_clock(dispatch.sent_at_us)
        for start in dispatch.starts:
            script = dispatch.programs[start.job].script if start.job in dispatch.programs else None
            attempt = Attempt(self._context, start.run_id, start.attempt_id, self._remote)
            self._keep(attempt, self._start(attempt, start, script))
        self._stop(dispatch.stop_attempt_ids)
        self.let_go(dispatch.delivered_attempt_ids)

    def let_go(self, attempt_ids: Iterable[int]) -> None:
        for attempt in self._among(attempt_ids):
            attempt.let_go()

    def _stop(self, attempt_ids: Iterable[int]) -> None:
        for attempt in self._among(attempt_ids):
            attempt.must_stop = True
            attempt.news.set()
            if attempt.ticket is None:
                attempt.end(outcomes.handed_back())

    def _among(self, attempt_ids: Iterable[int]) -> list[Attempt]:
        return [self.attempts[each] for each in attempt_ids if each in self.attempts]

    def _inherit(self, kept: Kept) -> None:
        ticket = Ticket.decode(kept.memo)
        attempt = Attempt(self._context, kept.run_id, kept.attempt_id, self._remote, ticket)
        if ticket:
            self._job_ids.take(ticket.job_id)
            self._keep(attempt, self._resume(attempt, ticket))
        elif kept.memo:
            attempt.end(outcomes.lost("it was started by something other than a bridge"))
        else:
            attempt.end(outcomes.handed_back())

    def _keep(self, attempt: Attempt, life: Coroutine[Any, Any, None]) -> None:
        self.attempts[attempt.id] = self._context.attempts[attempt.id] = attempt
        attempt.on_ended = partial(self._forget, attempt)
        self._context.chores.start(life)

    def _forget(self, attempt: Attempt) -> None:
        for known in (self.attempts, self._context.attempts):
            if known.get(attempt.id) is attempt:
                del known[attempt.id]
        if not self.attempts:
            self._on_idle()

    async def _start(self, attempt: Attempt, start: Start, script: pb.Script | None) -> None:
        await asyncio.sleep(start.start_in_us / SECOND)
        handler = "" if script else start.handler or start.job
        async with self._turn(self._remote.kind, handler):
            # A bridge that is stopping must not leave an attempt between its ticket and its call.
            sending = self._sender.send(attempt, start, handler, script)
            await asyncio.shield(self._context.chores.start(sending, vital=True))
            await self._watch(attempt)

    async def _resume(self, attempt: Attempt, ticket: Ticket) -> None:
        async with self._turn(ticket.kind, ticket.handler):
            await self._watch(attempt)

    async def _watch(self, attempt: Attempt) -> None:
        if attempt.ticket:
            clean = await watch(self._context, self._remote, attempt, lambda: self.connected)
            self._job_ids.release(attempt.ticket.job_id, at_once=clean)

    def _turn(self, kind: Kind, handler: str) -> AbstractAsyncContextManager[None]:
        """The Go executor keeps one record for each handler, and mixes up runs that overlap."""
        return self._turns[handler] if kind is Kind.GO else nullcontext()
