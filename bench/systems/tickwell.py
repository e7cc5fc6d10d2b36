# mypy: allow-untyped-calls
"""Tickwell: one node and one executor, driven through the public SDK."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from bench.systems.sql_system import SqlSystem
from bench.systems.system import Tuning
from bench.work import Run
from tickwell import AsyncClient, Client, Submission
from tickwell.v1.types_pb2 import RUN_STATE_SUCCEEDED

APP = "bench"
APP_MODULE = "bench.systems.tickwell_app"
SLOTS = 2000
THREADS = 2000


def submissions(job: str, runs: Sequence[Run]) -> list[Submission]:
    return [Submission(job, run.arguments, at=run.due_at) for run in runs]


class Tickwell(SqlSystem):
    name = "Tickwell"
    distribution = "tickwell"
    unfinished_rows = "tickwell_runs"
    succeeded_rows = f"tickwell_history WHERE state = {RUN_STATE_SUCCEEDED}"

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[None]:
        node = self.workbench.processes.node(self.database.url)
        token = node.token_for(f"{APP}:execute")
        stamps = self.workbench.stamp_file()
        executor = self.workbench.processes.executor(
            node,
            f"{APP_MODULE}:app",
            *self._executor_flags(),
            env={"TICKWELL_TOKEN": token, **stamps.variables},
        )
        self.stamp_files.append(stamps)
        self.pids |= {"node": [node.pid], "executor": [executor.pid]}
        self._job = "in_thread" if self.tuning is Tuning.THREADS else "on_loop"
        with Client(APP, url=node.address, token=token, tls=False) as self._blocking_client:
            async with AsyncClient(APP, url=node.address, token=token, tls=False) as self._client:
                yield

    async def submit_many(self, runs: Sequence[Run]) -> None:
        await self._client.submit_many(submissions(self._job, runs))

    async def submit(self, run: Run) -> None:
        await self._client.submit(self._job, run.arguments, at=run.due_at)

    async def submit_alone(self, run: Run) -> None:
        self._blocking_client.submit(self._job, run.arguments, at=run.due_at)

    def _executor_flags(self) -> list[str]:
        if self.tuning is Tuning.DEFAULTS:
            return []
        threads = [f"--threads={THREADS}"] if self.tuning is Tuning.THREADS else []
        return [f"--slots={SLOTS}", *threads]
