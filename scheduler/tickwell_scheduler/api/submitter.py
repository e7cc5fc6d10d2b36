"""Lets the calls to Submit that come in together share one transaction."""

import asyncio
import itertools
from collections import deque

from tickwell.v1 import scheduler_pb2 as api
from tickwell.values.limits import MIB
from tickwell_scheduler.api.submissions import Order
from tickwell_scheduler.api.submit_group import Outcome, store_group
from tickwell_scheduler.cluster.clock import Clock
from tickwell_scheduler.store.database import Database, DataRefused
from tickwell_scheduler.store.ids import Ids

GROUP = 2000
GROUP_BYTES = 2 * MIB
WRITERS = 2  # One builds its statement while the database runs the other's.


class Submitter:
    def __init__(self, database: Database, ids: Ids, clock: Clock) -> None:
        self._database = database
        self._ids = ids
        self._clock = clock
        self._waiting: deque[tuple[Order, asyncio.Future[Outcome]]] = deque()
        self._any_waiting = asyncio.Event()

    async def store(self, order: Order) -> api.SubmitResponse:
        outcome: asyncio.Future[Outcome] = asyncio.Future()
        self._waiting.append((order, outcome))
        self._any_waiting.set()
        if isinstance(response := await outcome, Exception):
            raise response
        return response

    async def run(self) -> None:
        await asyncio.gather(*(self._write_groups() for _ in range(WRITERS)))

    async def _write_groups(self) -> None:
        while True:
            await self._any_waiting.wait()
            if not (group := self._take_group()):
                continue
            outcomes = await self._write([order for order, _ in group])
            for (_, future), outcome in zip(group, outcomes, strict=True):
                if not future.done():
                    future.set_result(outcome)

    async def _write(self, orders: list[Order]) -> list[Outcome]:
        try:
            ids = await self._ids.reserve(sum(len(order.drafts) for order in orders))
            now, tries = self._clock.now(), itertools.count()
            return await self._database.write(
                lambda tx: store_group(tx, orders, ids, now, hopeful=next(tries) == 0)
            )
        except Exception as error:
            if not (isinstance(error, DataRefused) and (half := len(orders) // 2)):
                return [error] * len(orders)
        # By halves, so that only the call at fault fails.
        return await self._write(orders[:half]) + await self._write(orders[half:])

    def _take_group(self) -> list[tuple[Order, asyncio.Future[Outcome]]]:
        group, count, size = [], 0, 0
        while self._waiting and count < GROUP and size < GROUP_BYTES:
            order, outcome = self._waiting.popleft()
            if not outcome.cancelled():
                group.append((order, outcome))
                count, size = count + 1 + len(order.drafts), size + order.size
        if not self._waiting:
            self._any_waiting.clear()
        return group
