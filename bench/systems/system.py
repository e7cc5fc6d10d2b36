# mypy: allow-untyped-calls
"""What a scenario needs of Tickwell or a peer."""

import asyncio
import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from enum import Enum, auto
from importlib import metadata
from typing import ClassVar

from bench.cpu import metering
from bench.databases import Database
from bench.figures import Figures
from bench.profiler import Profiler
from bench.stamps import Stamp, StampFile, checked_lateness
from bench.work import SECOND, InvalidTrial, Run, now
from bench.workbench import Workbench
from tests.harness import Program, environment

STAMP_POLL_SECONDS = 0.01
STORE_POLL_SECONDS = 0.002
PATIENCE = 60 * SECOND  # Without any progress.
REST = SECOND // 2


class Tuning(Enum):
    DEFAULTS = auto()
    THROUGHPUT = auto()
    THREADS = auto()  # As for throughput, except that Tickwell's handlers are `def`.
    LATENESS = auto()
    SUBMISSION = auto()  # Nothing falls due.


@dataclass(frozen=True)
class Conditions:
    scale: float = 1.0
    slack: float = 1.0  # How many times longer than on a quiet machine submitting may take.
    profiler: Profiler | None = None


class System(ABC):
    """One trial's worth of a scheduler, whose handlers do nothing but stamp their start."""

    name: ClassVar[str]
    distribution: ClassVar[str]  # Whose version the header shows.
    database_kind: ClassVar[str | None] = None  # None: whichever was asked for.
    tunings: ClassVar[frozenset[Tuning]] = frozenset(Tuning)  # It sits out the other scenarios.
    most_runs: ClassVar[Mapping[Tuning, int]] = {}  # For one that would take too long over more.
    submissions_a_second: ClassVar[int]  # On the low side.
    may_be_early_by: ClassVar[int] = 0

    def __init__(
        self,
        workbench: Workbench,
        database: Database,
        tuning: Tuning,
        conditions: Conditions | None = None,
    ) -> None:
        self.workbench = workbench
        self.database = database
        self.tuning = tuning
        self.conditions = conditions or Conditions()
        self.stamp_files: list[StampFile] = []
        self.programs: dict[str, list[Program]] = {}  # By role.

    @classmethod
    def version(cls) -> str:
        return metadata.version(cls.distribution)

    @classmethod
    def check_installed(cls) -> None:
        """Raises `MissingServer` if it cannot be measured on this machine."""
        return

    @abstractmethod
    def running(self) -> AbstractAsyncContextManager[None]:
        """Starts it, adds to `stamp_files` and `programs`, and enters once it is ready for work."""

    @abstractmethod
    async def submit_many(self, runs: Sequence[Run]) -> None:
        """Stores the runs in its fastest way, each due at exactly its time."""

    async def submit(self, run: Run) -> None:
        """Stores one run, while other tasks do the same."""
        await self.submit_many([run])

    async def submit_alone(self, run: Run) -> None:
        """Stores one run, while nothing else is going on. It may block the loop."""
        await self.submit(run)

    async def after_loading(self) -> None:  # noqa: B027
        """Whatever helps a peer once a backlog has been stored, before any clock runs."""

    @abstractmethod
    async def has_unfinished(self) -> bool:
        """Whether its store holds any unfinished run. It must be quick while that is so."""

    @abstractmethod
    async def count_unfinished(self) -> int: ...

    @abstractmethod
    async def count_succeeded(self) -> int | None:
        """None if it keeps no record of results."""

    def after_submitting(self, count: int) -> int:
        """A time by which it should have stored that many runs, and come to rest."""
        needs = REST + count * SECOND / self.submissions_a_second
        return now() + round(needs * self.conditions.slack)

    def new_stamp_file(self) -> StampFile:
        self.stamp_files.append(self.workbench.stamp_file())
        return self.stamp_files[-1]

    def launch_worker(self, command: Sequence[str], **variables: str) -> Program:
        variables |= {"DATABASE_URL": self.database.url, **self.new_stamp_file().variables}
        worker: Program = self.workbench.processes.run(command, env=environment(**variables))
        self.programs.setdefault("executor", []).append(worker)
        return worker

    def stop(self, *roles: str) -> None:
        """Ends these roles' processes in an orderly way. `launch` starts one again."""
        for role in roles:
            for program in self.programs.get(role, ()):
                program.stop()

    @property
    def pids(self) -> dict[str, Sequence[int]]:
        own = {role: [each.pid for each in programs] for role, programs in self.programs.items()}
        return {**own, "database": self.database.server_pids}

    @contextmanager
    def metered(self) -> Iterator[Figures]:
        """Gives figures that hold, once the block has ended, the CPU time of each role in it."""
        with ExitStack() as stack:
            if profiler := self.conditions.profiler:
                for pid in {**self.pids, "client": [os.getpid()]}.get(profiler.role, ())[:1]:
                    stack.enter_context(profiler.sampling(pid))
            yield stack.enter_context(metering(lambda: self.pids))

    def count_started(self) -> int:
        return sum(file.count() for file in self.stamp_files)

    def take_stamps(self) -> list[Stamp]:
        """The stamps that have been made since this was last called."""
        return [stamp for file in self.stamp_files for stamp in file.take()]

    async def wait_until_started(self, count: int, last_due: int = 0) -> None:
        started, progressed = 0, max(now(), last_due)
        while (latest := self.count_started()) < count:
            if latest > started:
                started, progressed = latest, max(now(), progressed)
            if now() - progressed > PATIENCE:
                raise InvalidTrial(f"{self.name} has stalled after {latest:,} of {count:,} starts.")
            await asyncio.sleep(STAMP_POLL_SECONDS)

    async def wait_until_recorded(self, runs: Sequence[Run]) -> int:
        """When the last result was committed. The store is left alone until all have started."""
        await self.wait_until_started(len(runs), runs[-1].due if runs else 0)
        looked = began = now()  # A query sees the store as it was when the query began.
        while await self.has_unfinished():
            if looked - began > PATIENCE:
                left = await self.count_unfinished()
                raise InvalidTrial(f"{self.name} has left {left:,} runs unfinished.")
            await asyncio.sleep(STORE_POLL_SECONDS)
            looked = now()
        return looked

    async def checked_lateness(self, runs: Sequence[Run]) -> list[int]:
        """How late each run started, once handlers and store agree that each ran once."""
        lateness = checked_lateness(runs, self.take_stamps(), self.may_be_early_by)
        if (succeeded := await self.count_succeeded()) not in (len(runs), None):
            raise InvalidTrial(f"{self.name} recorded {succeeded:,} of {len(runs):,} runs.")
        return [lateness[run.number] for run in runs]
