"""Lets the calls to Submit that come in together share one transaction."""

import asyncio
import itertools

from tickwell.v1 import scheduler_pb2 as api
from tickwell.values.limits import MIB
from tickwell_scheduler.api.groups import Groups
from tickwell_scheduler.api.known_jobs import KnownJobs
from tickwell_scheduler.api.submissions import Order
from tickwell_scheduler.api.submit_group import Outcome, store_group
from tickwell_scheduler.cluster.clock import Clock
from tickwell_scheduler.store.database import Database
from tickwell_scheduler.store.ids import Ids

GROUP = 2000
GROUP_BYTES = 2 * MIB
WRITERS = 2  # One builds its statement while the database runs the other's.


class Submitter:
    def __init__(self, database: Database, ids: Ids, clock: Clock) -> None:
        self._database = database
        self._ids = ids
        self._clock = clock
        self._known = KnownJobs()
        self._groups: Groups[Order, api.SubmitResponse] = Groups(self._write)

    async def store(self, order: Order) -> api.SubmitResponse:
        share = max((1 + len(order.jobs)) / GROUP, order.size / GROUP_BYTES)
        return await self._groups.join(order, share)

    async def run(self) -> None:
        await asyncio.gather(*(self._groups.run() for _ in range(WRITERS)))

    async def _write(self, orders: list[Order]) -> list[Outcome]:
        ids = await self._ids.reserve(sum([len(order.jobs) for order in orders]))
        now, tries = self._clock.now(), itertools.count()
        return await self._database.write(
            lambda tx: store_group(tx, orders, ids, now, self._known, hopeful=next(tries) == 0)
        )
