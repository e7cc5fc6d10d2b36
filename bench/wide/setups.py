# mypy: allow-untyped-calls
"""Tickwell with the app of `app.py`, in the arrangements that the workloads need."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

from bench.systems.tickwell import APP, Tickwell
from bench.wide.outbox import OutboxJob
from tests.servers import TcpProxy
from tickwell import App, AsyncClient

ONE_WAY_SECONDS = 0.001


class Wide(Tickwell):
    target = "bench.wide.app:app"


class WithOutbox(Wide):
    """The application's database is the node's."""

    def executor_variables(self) -> dict[str, str]:
        return {"BENCH_OUTBOX": self.database.url}

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[None]:
        async with super().serving():
            app = App(APP, url=self.node.address, token=self.token, tls=False)
            self.writer = OutboxJob(app, self.database.url, stamp=lambda _: None)
            yield
            self.writer.engine.dispose()


class ThroughFollower(Wide):
    @asynccontextmanager
    async def serving(self) -> AsyncIterator[None]:
        async with super().serving():  # The first node leads by now, since it has an executor.
            follower = self.workbench.processes.node(self.database.url)
            self.programs["follower"] = [follower]
            client = AsyncClient(APP, url=follower.address, token=self.token, tls=False)
            async with client as self.client:
                yield


class FarFromDatabase(Wide):
    """The proxy runs in this process, so its CPU time counts as the client's."""

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[None]:
        direct = self.database
        with TcpProxy(direct.url, delay=ONE_WAY_SECONDS) as proxy:
            self.database = replace(direct, url=proxy.reroute(direct.url))
            async with super().serving():
                self.database = direct  # The benchmark looks on from close by.
                yield
