"""Lets calls that come in together share a transaction. Nothing waits to fill a group."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from typing import NoReturn

from tickwell_scheduler.store.database import DataRefused


class Groups[Call, Answer]:
    def __init__(
        self, write: Callable[[list[Call]], Awaitable[Sequence[Answer | Exception]]]
    ) -> None:
        """`write` gives an outcome for each call. If it raises, that is the outcome of them all."""
        self._write = write
        self._waiting: deque[tuple[Call, float, asyncio.Future[Answer | Exception]]] = deque()
        self._any_waiting = asyncio.Event()

    async def join(self, call: Call, share: float) -> Answer:
        """`share` is how much of a group the call fills."""
        outcome: asyncio.Future[Answer | Exception] = asyncio.Future()
        self._waiting.append((call, share, outcome))
        self._any_waiting.set()
        if isinstance(answer := await outcome, Exception):
            raise answer
        return answer

    async def run(self) -> NoReturn:
        """Writes one group at a time. Several tasks may run it."""
        while True:
            await self._any_waiting.wait()
            if group := self._take_group():
                outcomes = await self._outcomes(list(group.values()))
                for future, outcome in zip(group, outcomes, strict=True):
                    if not future.done():
                        future.set_result(outcome)

    def _take_group(self) -> dict[asyncio.Future[Answer | Exception], Call]:
        group, filled = {}, 0.0
        while self._waiting and filled < 1:
            call, share, outcome = self._waiting.popleft()
            if not outcome.cancelled():
                group[outcome] = call
                filled += share
        if not self._waiting:
            self._any_waiting.clear()
        return group

    async def _outcomes(self, calls: list[Call]) -> Sequence[Answer | Exception]:
        try:
            return await self._write(calls)
        except Exception as error:
            if not (isinstance(error, DataRefused) and (half := len(calls) // 2)):
                return [error] * len(calls)
        # By halves, so that only the call at fault fails.
        return [*await self._outcomes(calls[:half]), *await self._outcomes(calls[half:])]
