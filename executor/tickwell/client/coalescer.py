"""Makes tries on an event loop, and lets submissions that are ready together share one.

Nothing waits to fill a batch: one forms from whatever came in while the last was in flight. Each
submission has its own request id and its own timeout, so sharing changes no caller's outcome.
"""

from __future__ import annotations

import asyncio
import contextlib
import copy
from collections import deque
from collections.abc import Awaitable
from dataclasses import dataclass
from typing import Any, TypeAlias, cast

from tickwell.client.channels import Channels
from tickwell.client.plan import Try
from tickwell.client.splitting import BATCH_BYTES, BATCH_ITEMS
from tickwell.errors import TickwellError, Unavailable
from tickwell.v1 import scheduler_pb2 as api

# What submissions must have in common: the loop, the address, `accept_undeclared`, `from_run_id`.
_Kind: TypeAlias = tuple[asyncio.AbstractEventLoop, str, bool, int]


@dataclass(slots=True)
class _Rider:
    request: api.SubmitRequest
    expires_at: float
    answer: asyncio.Future[api.SubmitResponse]
    in_flight: bool = False

    def expire(self) -> None:
        self.fail(Unavailable("no answer in time", outcome_unknown=self.in_flight))

    def fail(self, error: Exception) -> None:
        if not self.answer.done():
            self.answer.set_exception(copy.copy(error))  # Each caller adds its own outcome to it.


class Coalescer:
    def __init__(self, channels: Channels) -> None:
        self._channels = channels
        self._queues: dict[_Kind, deque[_Rider]] = {}
        self._senders: dict[_Kind, asyncio.Task[None]] = {}

    def send(self, step: Try) -> Awaitable[Any]:
        return self._send_shared(step) if step.mergeable else self._send_alone(step)

    async def _send_alone(self, step: Try) -> Any:
        loop = asyncio.get_running_loop()
        answered = asyncio.Event()

        def wake(_: object) -> None:
            with contextlib.suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(answered.set)

        future = self._channels.start(step)
        future.add_done_callback(wake)
        try:
            await answered.wait()
        finally:
            future.cancel()
        return self._channels.answer(step)

    async def _send_shared(self, step: Try) -> api.SubmitResponse:
        loop = asyncio.get_running_loop()
        request = cast(api.SubmitRequest, step.request)
        # The calling run matters only to a key, so handlers can share a batch without one.
        from_run_id = request.from_run_id
        if from_run_id and not request.submissions[0].key:
            from_run_id = 0
        kind = (loop, step.address, request.accept_undeclared, from_run_id)
        rider = _Rider(request, loop.time() + step.timeout, loop.create_future())
        self._queues.setdefault(kind, deque()).append(rider)
        if kind not in self._senders:
            self._start_sender(kind)
        timer = loop.call_at(rider.expires_at, rider.expire)
        try:
            return await rider.answer
        finally:
            timer.cancel()

    def _start_sender(self, kind: _Kind) -> None:
        queue = self._queues[kind]

        def after(sender: asyncio.Task[None]) -> None:
            if queue and not sender.cancelled():  # Some came in as it was ending.
                self._start_sender(kind)
            else:
                del self._senders[kind], self._queues[kind]

        self._senders[kind] = kind[0].create_task(self._send_until_empty(kind, queue))
        self._senders[kind].add_done_callback(after)

    async def _send_until_empty(self, kind: _Kind, queue: deque[_Rider]) -> None:
        most = BATCH_ITEMS
        while queue:
            if riders := _take(queue, most):
                again = await self._send_batch(kind, riders)
                queue.extendleft(reversed(again))
                # A node names one bad item at a time. Short batches keep many from costing n².
                most = max(len(again) // 2, 1) if again else min(2 * most, BATCH_ITEMS)

    async def _send_batch(self, kind: _Kind, riders: list[_Rider]) -> list[_Rider]:
        """Returns those that must go again because another was refused."""
        loop, address, accept_undeclared, from_run_id = kind
        request = api.SubmitRequest()
        for rider in riders:
            request.MergeFrom(rider.request)
            rider.in_flight = True
        request.accept_undeclared, request.from_run_id = accept_undeclared, from_run_id
        timeout = max(rider.expires_at for rider in riders) - loop.time()
        try:
            response = await self._send_alone(Try(address, request, timeout))
        except Exception as error:
            item = error.item if isinstance(error, TickwellError) else None
            for rider in riders if item is None else [riders[item]]:
                rider.fail(error)
            for rider in riders:
                rider.in_flight = False
            return [rider for rider in riders if not rider.answer.done()]
        for rider, run in zip(riders, response.runs, strict=True):
            if not rider.answer.done():
                rider.answer.set_result(api.SubmitResponse(runs=[run]))
        return []


def _take(queue: deque[_Rider], most: int) -> list[_Rider]:
    riders: list[_Rider] = []
    keys: set[tuple[str, str]] = set()
    size = 0
    while queue and len(riders) < most and size < BATCH_BYTES:
        rider = queue.popleft()
        if not rider.answer.done():  # Not cancelled, nor out of time.
            asked = rider.request.submissions[0]
            if asked.key:
                # It would be refused for a key that the earlier rider may never get.
                if asked.if_exists == api.IF_EXISTS_ERROR and (asked.job, asked.key) in keys:
                    queue.appendleft(rider)
                    break
                keys.add((asked.job, asked.key))
            riders.append(rider)
            size += rider.request.ByteSize()
    return riders
