"""A peer whose runs must be stored by its worker's own process.

The benchmark writes a line of JSON to the worker's socket, a list of `{"arguments", "due"}`, and
the worker answers with an empty line once it has stored them.
"""

import asyncio
from abc import abstractmethod
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, closing

import msgspec

from bench.systems.sql_system import SqlSystem
from bench.systems.system import Tuning
from bench.work import InvalidTrial, Run
from tests.waiting import wait_until


class FedSystem(SqlSystem):
    database_kind = "postgresql"
    tunings = frozenset(Tuning) - {Tuning.SUBMISSION}

    @abstractmethod
    def worker_command(self) -> list[str]: ...

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[None]:
        path = self.workbench.processes.directory / "feed"
        flags = [] if self.tuning is Tuning.DEFAULTS else ["--tuned"]
        self.launch_worker([*self.worker_command(), *flags], BENCH_SOCKET=str(path))
        wait_until(path.exists)  # type: ignore[no-untyped-call]
        self._answers, self._feed = await asyncio.open_unix_connection(path)
        with closing(self._feed):
            yield

    async def submit_many(self, runs: Sequence[Run]) -> None:
        line = msgspec.json.encode([{"arguments": run.arguments, "due": run.due} for run in runs])
        self._feed.write(line + b"\n")
        if not await self._answers.readline():
            raise InvalidTrial(f"{self.name}'s worker has ended.")
