"""A leader's right to write, and the ways in which it ends."""

from collections.abc import Callable
from dataclasses import dataclass

from tickwell_scheduler.cluster.clock import Clock
from tickwell_scheduler.store import cluster
from tickwell_scheduler.store.database import Database
from tickwell_scheduler.store.tx import Tx


class GiveWay(Exception):
    """Another node would lead better. The message says why."""


class ClockWentBack(Exception):
    """The term's idea of what comes next is void."""


@dataclass(frozen=True)
class Mandate:
    epoch: int
    database: Database
    clock: Clock

    async def write[T](self, work: Callable[[Tx], T]) -> T:
        """A fenced transaction that no turn of the leader's loop overlaps."""

        def fenced(tx: Tx) -> T:
            cluster.fence(tx, self.epoch)
            return work(tx)

        return await self.database.duty(fenced)

    async def write_results[T](self, work: Callable[[Tx], T]) -> T:
        """A fenced transaction that runs beside the leader's loop."""

        def fenced(tx: Tx) -> T:
            cluster.fence_results(tx, self.epoch)
            return work(tx)

        return await self.database.duty(fenced)
