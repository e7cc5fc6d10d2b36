"""A node: its parts, and the order in which they start and stop."""

import asyncio
import gc
import logging
import signal
from collections.abc import Callable, Coroutine
from contextlib import AsyncExitStack, suppress
from functools import partial
from typing import Any

import grpc
import uvloop
from grpc_health.v1.health_pb2_grpc import add_HealthServicer_to_server
from grpc_reflection.v1alpha import reflection
from grpc_reflection.v1alpha.reflection_pb2_grpc import add_ServerReflectionServicer_to_server

from tickwell.v1.executor_pb2_grpc import add_ExecutorServiceServicer_to_server
from tickwell.v1.peer_pb2_grpc import add_PeerServiceServicer_to_server
from tickwell.values.names import name_problem
from tickwell_scheduler.accounts import links
from tickwell_scheduler.accounts.passwords import Passwords
from tickwell_scheduler.alerts.post import Post
from tickwell_scheduler.api.authentication import Authenticator, set_first_token
from tickwell_scheduler.api.canceller import Canceller
from tickwell_scheduler.api.executor_stream import ExecutorStream
from tickwell_scheduler.api.health import Health
from tickwell_scheduler.api.peers import Peers
from tickwell_scheduler.api.service import scheduler_service
from tickwell_scheduler.api.submitter import Submitter
from tickwell_scheduler.api.watcher import Watcher
from tickwell_scheduler.cluster.candidacy import Candidacy
from tickwell_scheduler.cluster.clock import Clock
from tickwell_scheduler.cluster.leader_link import LeaderLink
from tickwell_scheduler.cluster.listening import SERVER_OPTIONS, Services, listen, peer_credentials
from tickwell_scheduler.cluster.presence import Presence
from tickwell_scheduler.insight.survey import Survey
from tickwell_scheduler.insight.tally import Tally
from tickwell_scheduler.settings import NodeSettings, StartupError
from tickwell_scheduler.store import cluster
from tickwell_scheduler.store.database import Database, DatabaseDown
from tickwell_scheduler.store.ids import Ids
from tickwell_scheduler.store.migration import prepare_schema
from tickwell_scheduler.store.tx import Tx
from tickwell_scheduler.store.url import describe, parse_url
lazy from tickwell_scheduler.insight.metrics_server import MetricsServer

log = logging.getLogger("tickwell.node")

STOP_GRACE = 3.0  # Seconds for calls in flight.
PUBLIC_SERVICES = (
    "tickwell.v1.SchedulerService",
    "tickwell.v1.ExecutorService",
    "grpc.health.v1.Health",
    reflection.SERVICE_NAME,
)


def run_node(settings: NodeSettings, on_ready: Callable[[str], None] | None = None) -> None:
    """Serves until SIGTERM or SIGINT. `on_ready` gets the advertised address."""

    async def main() -> None:
        serving = asyncio.ensure_future(serve(settings, on_ready))
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(
                number, lambda: serving.cancelling() or serving.cancel()
            )
        with suppress(asyncio.CancelledError):
            await serving

    # A batch makes many short-lived objects and no cycles, so collecting often only costs time.
    gc.freeze()
    gc.set_threshold(50_000, 10, 10)
    uvloop.run(main())


async def serve(settings: NodeSettings, on_ready: Callable[[str], None] | None = None) -> None:
    """Serves until it is cancelled, or a duty dies."""
    url = parse_url(settings.db)
    if settings.cluster and (problem := name_problem("--cluster", settings.cluster)):
        raise StartupError(problem)
    server = grpc.aio.server(options=SERVER_OPTIONS)
    address = listen(server, settings)
    await prepare_schema(url, migrate=settings.migrate)
    database = Database(url)
    try:
        try:
            identity = await database.write(partial(_enrol, settings=settings))
            node = Node(settings, database, identity, address)
            await node.presence.report()
            await _invite_first_admin(node)
        except DatabaseDown as error:
            raise StartupError(str(error)) from None
        log.info("Serving on %s, with the database %s.", address, describe(url))
        await node.run(server, on_ready or (lambda _: None))
    finally:
        await database.close()


def _enrol(tx: Tx, settings: NodeSettings) -> cluster.Identity:
    identity = cluster.identity(tx, settings.cluster or "default")
    if settings.cluster not in ("", identity.name):
        raise StartupError(
            f"The database belongs to the cluster {identity.name!r}, not {settings.cluster!r}. "
            "Each cluster needs a database of its own."
        )
    set_first_token(tx, settings.admin_token, Clock().now())
    return identity


async def _invite_first_admin(node: Node) -> None:
    if console := node.settings.console_url:
        invite = partial(links.for_first_admin, console_url=console, now=node.clock.now())
        if url := await node.database.write(invite):
            log.info("There is no administrator yet. To become one, open within the hour: %s", url)


class Node:
    def __init__(
        self, settings: NodeSettings, database: Database, identity: cluster.Identity, address: str
    ) -> None:
        self.settings = settings
        self.cluster_name = identity.name
        self.database = database
        self.clock = Clock()
        self.ids = Ids(database)
        self.authenticator = Authenticator(database, self.clock)
        self.passwords = Passwords()
        self.submitter = Submitter(database, self.ids, self.clock)
        self.canceller = Canceller(database, self.clock)
        self.watcher = Watcher(database)
        self.tally = Tally(database, self.clock)
        self.survey = Survey(database, self.clock)
        self.presence = Presence(database, self.clock, address)
        self.post = Post()
        self._secret = identity.secret
        self._link = LeaderLink(self.clock, identity.secret, peer_credentials(settings))
        self.candidacy = Candidacy(
            settings, identity.name, database, self.clock, self.presence, self._link, self.post
        )
        database.on_commit = self._on_commit

    async def run(self, server: grpc.aio.Server, on_ready: Callable[[str], None]) -> None:
        health = Health()
        services: Any = Services(server)
        services.add_generic_rpc_handlers([scheduler_service(self)])
        add_ExecutorServiceServicer_to_server(ExecutorStream(self), services)
        add_PeerServiceServicer_to_server(Peers(self, self._secret), services)
        add_HealthServicer_to_server(health, services)
        mirror = reflection.aio.ReflectionServicer(PUBLIC_SERVICES)
        add_ServerReflectionServicer_to_server(mirror, services)  # type: ignore[no-untyped-call]
        duties = []

        # What starts last stops first: the lead is handed over before calls in flight are finished.
        async with AsyncExitStack() as stack:

            def start(name: str, duty: Coroutine[Any, Any, None]) -> None:
                duties.append(task := asyncio.create_task(duty, name=name))
                stack.push_async_callback(_stop, task)

            stack.push_async_callback(self._leave)
            stack.push_async_callback(self.tally.save)
            if self.settings.metrics:
                start("MetricsServer", MetricsServer(self).run())
            for part in (
                self.tally,
                self.presence,
                self._link,
                self.submitter,
                self.canceller,
                self.watcher,
            ):
                start(type(part).__name__, part.run())
            await server.start()
            stack.push_async_callback(server.stop, STOP_GRACE)
            stack.callback(self.watcher.release_all)
            start("Candidacy", self.candidacy.run())
            start("Health", health.run(self))
            on_ready(self.presence.address)
            (dead, *_), _ = await asyncio.wait(duties, return_when=asyncio.FIRST_COMPLETED)
            log.critical("The node is stopping, because %s has.", dead.get_name())
            dead.result()

    def _on_commit(self, tx: Tx) -> None:
        self.candidacy.on_commit(tx)
        self.tally.add(tx)
        if tx.ended_runs:
            self.watcher.runs_ended()

    async def _leave(self) -> None:
        with suppress(DatabaseDown):
            await self.presence.leave()


async def _stop(task: asyncio.Task[None]) -> None:
    task.cancel()
    await asyncio.wait([task])
