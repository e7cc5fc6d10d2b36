"""What a scenario needs of Tickwell or a peer."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from enum import Enum, auto
from typing import ClassVar

from bench.databases import Database
from bench.stamps import StampFile, checked_lateness
from bench.work import SECOND, InvalidTrial, Run, now
from bench.workbench import Workbench

STAMP_POLL_SECONDS = 0.01
STORE_POLL_SECONDS = 0.002
PATIENCE = 60 * SECOND  # Without any progress.


class Tuning(Enum):
    DEFAULTS = auto()
    THROUGHPUT = auto()
    THREADS = auto()  # As for throughput, except that Tickwell's handlers are `def`.
    LATENESS = auto()
    SUBMISSION = auto()  # Nothing falls due.


class System(ABC):
    """One trial's worth of a scheduler, whose handlers do nothing but stamp their start."""

    name: ClassVar[str]
    distribution: ClassVar[str]  # Whose version the header shows.
    database_kind: ClassVar[str | None] = None  # None: whichever was asked for.
    tunings: ClassVar[frozenset[Tuning]] = frozenset(Tuning)  # It sits out the other scenarios.

    def __init__(self, workbench: Workbench, database: Database, tuning: Tuning) -> None:
        self.workbench = workbench
        self.database = database
        self.tuning = tuning
        self.stamp_files: list[StampFile] = []
        self.pids: dict[str, Sequence[int]] = {"database": database.server_pids}  # By role.

    @abstractmethod
    def running(self) -> AbstractAsyncContextManager[None]:
        """Starts it, adds to `stamp_files` and `pids`, and enters once it is ready for work."""

    @abstractmethod
    async def submit_many(self, runs: Sequence[Run]) -> None:
        """Stores the runs in its fastest way, each due at exactly its time."""

    @abstractmethod
    async def submit(self, run: Run) -> None:
        """Stores one run, while other tasks do the same."""

    async def submit_alone(self, run: Run) -> None:
        """Stores one run, while nothing else is going on. It may block the loop."""
        await self.submit(run)

    @abstractmethod
    async def has_unfinished(self) -> bool:
        """Whether its store holds any unfinished run. It must be quick while that is so."""

    @abstractmethod
    async def count_unfinished(self) -> int: ...

    @abstractmethod
    async def count_succeeded(self) -> int: ...

    async def wait_until_recorded(self, runs: Sequence[Run]) -> int:
        """When the last result was committed. The store is left alone until all have started."""
        started, progressed = 0, max(now(), runs[-1].due)
        while True:
            count = sum(file.count() for file in self.stamp_files)
            looked = now()  # A query sees the store as it was when the query began.
            if count >= len(runs) and not await self.has_unfinished():
                return looked
            if count > started:
                started, progressed = count, max(looked, progressed)
            if looked - progressed > PATIENCE:
                raise InvalidTrial(
                    f"{self.name} has stalled, with {count:,} of {len(runs):,} runs started "
                    f"and {await self.count_unfinished():,} unfinished."
                )
            await asyncio.sleep(STAMP_POLL_SECONDS if count < len(runs) else STORE_POLL_SECONDS)

    async def checked_lateness(self, runs: Sequence[Run]) -> list[int]:
        """How late each run started, once handlers and store agree that each ran once."""
        stamps = [stamp for file in self.stamp_files for stamp in file.read()]
        lateness = checked_lateness(runs, stamps)
        if (succeeded := await self.count_succeeded()) != len(runs):
            raise InvalidTrial(f"{self.name} recorded {succeeded:,} of {len(runs):,} runs.")
        return lateness
