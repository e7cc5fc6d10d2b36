"""Serves /metrics. Each request has a thread, which asks the node's loop for the numbers."""

import asyncio
import logging
import socket
from collections.abc import Iterable
from socketserver import ThreadingMixIn
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer
from wsgiref.types import StartResponse, WSGIEnvironment

from prometheus_client import Metric, make_wsgi_app

from tickwell.values.addresses import join_address
from tickwell.values.wire import bearer_in
from tickwell_scheduler.accounts.secret import digest_of
from tickwell_scheduler.api.grants import Access
from tickwell_scheduler.cluster.listening import listen_for_metrics
from tickwell_scheduler.insight.metrics import Metrics
from tickwell_scheduler.refusal import Refusal
from tickwell_scheduler.store.database import DatabaseDown
lazy from tickwell_scheduler.node import Node

log = logging.getLogger("tickwell.node")

PATIENCE = 30.0  # Seconds.
TOKENS_REMEMBERED = 100


class _Handler(WSGIRequestHandler):
    timeout = PATIENCE

    def log_message(self, *_: Any) -> None:
        pass


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True
    block_on_close = False
    timeout = 0

    def __init__(self, listening: socket.socket) -> None:
        super().__init__(listening.getsockname(), _Handler, bind_and_activate=False)
        self.socket.close()
        self.socket = listening
        self.server_name, self.server_port = listening.getsockname()[:2]
        self.setup_environ()

    def handle_error(self, *_: Any) -> None:
        log.debug("A scrape broke off.", exc_info=True)


class _Collected:
    def __init__(self, metrics: Iterable[Metric]) -> None:
        self._metrics = metrics

    def collect(self) -> Iterable[Metric]:
        return self._metrics


class MetricsServer:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._metrics = Metrics(node)
        self._loop = asyncio.get_running_loop()
        self._server = _Server(listen_for_metrics(node.settings))
        self._server.set_app(self._answer)
        self._scrapers: dict[str, Access] = {}  # By the digest of a token that was last accepted.

    async def run(self) -> None:
        server = self._server
        log.info("Serving metrics on %s.", join_address(server.server_name, server.server_port))
        self._loop.add_reader(server.fileno(), server.handle_request)
        try:
            await asyncio.Future()
        finally:
            self._loop.remove_reader(server.fileno())
            server.server_close()

    def _answer(self, environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        def refuse(status: str, why: str, *headers: tuple[str, str]) -> list[bytes]:
            start(status, [("Content-Type", "text/plain; charset=utf-8"), *headers])
            return [f"{why}\n".encode()]

        if environ["PATH_INFO"] != "/metrics":
            return refuse("404 Not Found", "The metrics are at /metrics.")
        scrape = self._scrape(bearer_in(environ.get("HTTP_AUTHORIZATION", "")))
        try:
            metrics = asyncio.run_coroutine_threadsafe(scrape, self._loop).result(PATIENCE)
        except Refusal as refusal:
            return refuse("401 Unauthorized", str(refusal), ("WWW-Authenticate", "Bearer"))
        except DatabaseDown, TimeoutError:
            return refuse("503 Service Unavailable", "The database does not answer.")
        environ["QUERY_STRING"] = ""  # Choosing metrics by name would take a registry.
        app: Any = make_wsgi_app(_Collected(metrics))
        return list(app(environ, start))

    async def _scrape(self, secret: str) -> Iterable[Metric]:
        return await self._metrics.collect(await self._identify(secret))

    async def _identify(self, secret: str) -> Access:
        """An outage is when metrics are wanted most, so a known scraper is let in during one."""
        digest, scrapers = digest_of(secret), self._scrapers
        if digest in scrapers and not self._node.presence.reaches_database():
            return scrapers[digest]
        try:
            scrapers[digest] = await self._node.authenticator.identify(secret)
        except DatabaseDown:
            if digest not in scrapers:
                raise
        except Refusal:
            scrapers.pop(digest, None)
            raise
        access = scrapers[digest]
        if len(scrapers) > TOKENS_REMEMBERED:
            del scrapers[next(iter(scrapers))]
        return access
