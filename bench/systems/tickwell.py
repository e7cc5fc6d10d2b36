# mypy: allow-untyped-calls
"""Tickwell: one node and one executor, driven through the public SDK."""

import json
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, closing
from http.client import HTTPConnection

import grpc

from bench.systems.sql_system import SqlSystem
from bench.systems.system import Tuning
from bench.work import InvalidTrial, Run
from tests.harness import Node
from tests.servers import free_port
from tests.waiting import wait_until
from tickwell import AsyncClient, Client, Submission
from tickwell.v1.types_pb2 import RUN_STATE_SUCCEEDED

APP = "bench"
APP_MODULE = "bench.systems.tickwell_app"
SLOTS = 5000
THREADS = 2000
STREAMS = 500
STREAM_PROCESSES = 4


def submissions(job: str, runs: Sequence[Run]) -> list[Submission]:
    return [Submission(job, run.arguments, at=run.due_at) for run in runs]


class Tickwell(SqlSystem):
    name = "Tickwell"
    distribution = "tickwell"
    submissions_a_second = 40_000
    unfinished_rows = "tickwell_runs"
    succeeded_rows = f"tickwell_history WHERE state = {RUN_STATE_SUCCEEDED}"
    target = f"{APP_MODULE}:app"
    node_flags: Sequence[str] = ()

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[None]:
        self.node: Node = self.workbench.processes.node(self.database.url, *self.node_flags)
        self.programs["node"] = [self.node]
        self.token: str = self.node.token_for(f"{APP}:execute", f"{APP}:operate")
        self.start_executors()
        self.job = "in_thread" if self.tuning is Tuning.THREADS else "on_loop"
        address = self.node.address
        with Client(APP, url=address, token=self.token, tls=False) as self.blocking_client:
            async with AsyncClient(APP, url=address, token=self.token, tls=False) as self.client:
                yield

    def start_executors(self) -> None:
        variables = {"TICKWELL_TOKEN": self.token, **self.new_stamp_file().variables}
        variables |= self.executor_variables()
        flags = [] if self.tuning is Tuning.DEFAULTS else [f"--slots={SLOTS}"]
        flags += [f"--threads={THREADS}"] if self.tuning is Tuning.THREADS else []
        executor = self.workbench.processes.executor(self.node, self.target, *flags, env=variables)
        self.programs["executor"] = [executor]

    def executor_variables(self) -> dict[str, str]:
        return {}

    def wait_for_executors(self, count: int, seconds: float) -> None:
        def are_connected() -> bool:
            assert all(each.running for each in self.programs["executor"]), "An executor has ended."
            try:
                return sum(each.connected for each in self.node.status().executors) == count
            except grpc.RpcError:  # A crowd of executors can keep a node too busy to answer.
                return False

        wait_until(are_connected, seconds, interval=0.5, what=f"{count} executors to connect")

    async def submit_many(self, runs: Sequence[Run]) -> None:
        await self.client.submit_many(submissions(self.job, runs))

    async def submit(self, run: Run) -> None:
        await self.client.submit(self.job, run.arguments, at=run.due_at)

    async def submit_alone(self, run: Run) -> None:
        self.blocking_client.submit(self.job, run.arguments, at=run.due_at)


class TickwellOnSqlite(Tickwell):
    database_kind = "sqlite"


class TickwellOnMariaDB(Tickwell):
    database_kind = "mariadb"
    submissions_a_second = 25_000


class TickwellWithConsole(Tickwell):
    """The console is the node's child, so its CPU time counts as the node's."""

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[None]:
        address = f"127.0.0.1:{free_port()}"
        self.node_flags = [f"--console={address}"]
        async with super().serving():
            with closing(HTTPConnection(address, timeout=60)) as self.console:
                self.post("GetStatus", {})  # It listens before it is ready, so this waits.
                yield

    def post(self, method: str, request: object) -> None:
        headers = {"Authorization": f"Bearer {self.token}"}
        self.console.request("POST", f"/api/v1/{method}", json.dumps(request), headers)
        response = self.console.getresponse()
        body = response.read().decode()
        if response.status != 200:
            raise InvalidTrial(f"The HTTP API refused {method}: {body}")


class TickwellWithoutExecutors(Tickwell):
    def start_executors(self) -> None:
        """The scenario starts its own."""


class TickwellWithManyStreams(Tickwell):
    name = "many streams"

    def start_executors(self) -> None:
        each = max(1, round(STREAMS * self.conditions.scale / STREAM_PROCESSES))
        command = [sys.executable, "-m", "bench.systems.tickwell_streams", str(each)]
        for _ in range(STREAM_PROCESSES):
            self.launch_worker(command, TICKWELL_URL=self.node.address, TICKWELL_TOKEN=self.token)
        self.wait_for_executors(each * STREAM_PROCESSES, 120)
