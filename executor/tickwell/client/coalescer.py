"""Makes tries on an event loop, and lets submissions that are ready together share one."""

import asyncio
import contextlib
from collections.abc import Awaitable
from functools import partial
from typing import Any, cast

from tickwell.client.channels import Channels
from tickwell.client.plan import Try
from tickwell.client.shuttle import Shuttle
from tickwell.v1 import scheduler_pb2 as api

# What submissions must have in common: the loop, the address, `accept_undeclared`, `from_run_id`.
type _Kind = tuple[asyncio.AbstractEventLoop, str, bool, int]


class Coalescer:
    def __init__(self, channels: Channels) -> None:
        self._channels = channels
        self._shuttles: dict[_Kind, Shuttle] = {}

    def send(self, step: Try) -> Awaitable[Any]:
        if not step.mergeable:
            return self._send_alone(step)
        request = cast(api.SubmitRequest, step.request)
        # The calling run matters only to a key, so handlers can share a batch without one.
        from_run_id = request.from_run_id
        if from_run_id and not request.submissions[0].key:
            from_run_id = 0
        kind = (asyncio.get_running_loop(), step.address, request.accept_undeclared, from_run_id)
        if (shuttle := self._shuttles.get(kind)) is None:
            shuttle = self._shuttles[kind] = Shuttle(
                partial(self._send_together, kind), on_idle=partial(self._shuttles.pop, kind)
            )
        return shuttle.board(request, step.timeout)

    def _send_together(
        self, kind: _Kind, request: api.SubmitRequest, timeout: float
    ) -> Awaitable[api.SubmitResponse]:
        _, address, request.accept_undeclared, request.from_run_id = kind
        return self._send_alone(Try(address, request, timeout))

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
