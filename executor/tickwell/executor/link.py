"""Keeps an executor connected to whichever node leads."""

import asyncio
import logging
from contextlib import suppress
from functools import partial
from time import monotonic

import grpc

from tickwell.connection.settings import Settings
from tickwell.connection.status import error_detail, to_error
from tickwell.errors import InvalidInput, PermissionDenied, Unauthenticated, Unavailable
from tickwell.executor.reports import Reports
from tickwell.executor.runner import Runner
from tickwell.executor.search import Search, pause_between_rounds, time_to_connect
from tickwell.executor.stream import Stream
from tickwell.v1.executor_pb2 import Hello
from tickwell.v1.executor_pb2_grpc import ExecutorServiceStub

log = logging.getLogger("tickwell.executor")

_LASTING_REFUSALS = (InvalidInput, Unauthenticated, PermissionDenied)


class Link:
    def __init__(self, settings: Settings, hello: Hello, runner: Runner, reports: Reports) -> None:
        self.connected = False
        # Why each address failed, since the last welcome.
        self._failures: dict[str, str] = {}
        self._settings = settings
        self._hello = hello
        self._runner = runner
        self._reports = reports
        self._search = Search(settings.addresses)
        self._outage_began = monotonic()
        self._outage_is_logged = False

    @property
    def trouble(self) -> str:
        failures = dict(self._failures) or dict.fromkeys(self._settings.addresses, "no answer yet")
        return "; ".join(f"{address}: {why.rstrip('.')}" for address, why in failures.items())

    async def keep(self) -> None:
        """Returns once the runner has settled. Raises a refusal that trying again cannot cure."""
        while not self._runner.settled:
            for address in self._search.round(monotonic()):
                if await self._try(address) or self._runner.settled:
                    break
            else:
                self._log_outage("Cannot reach a leader")
            if not self._runner.settled:
                await asyncio.sleep(pause_between_rounds(monotonic() - self._outage_began))

    async def _try(self, address: str, *, retries: int = 3) -> bool:
        """Works for the node at `address` as long as it can. False if it was never welcomed."""
        try:
            # A new connection each time, so that a load balancer can pick another node.
            async with self._settings.aio_channel(address) as channel:
                await self._work(address, channel)
        except grpc.RpcError as rpc_error:
            if retries and not self.connected and rpc_error.code() is grpc.StatusCode.INTERNAL:
                # When a refusal crosses with the hello, gRPC may put this in its place.
                return await self._try(address, retries=retries - 1)
            error = to_error(rpc_error)
            if isinstance(error, _LASTING_REFUSALS):
                raise error from None
            self._failures[address] = str(error)
            if detail := error_detail(rpc_error):
                self._search.learn_leader(detail.leader)
        except (Unavailable, InvalidInput) as error:  # The latter: TLS files being replaced.
            self._failures[address] = str(error)
        finally:
            was_connected, self.connected = self.connected, False
        if was_connected and not self._runner.settled:
            self._outage_began = monotonic()
            self._log_outage("Lost the leader")
        return was_connected

    async def _work(self, address: str, channel: grpc.aio.Channel) -> None:
        call = ExecutorServiceStub(channel).Work(metadata=self._settings.metadata)
        try:
            # A node that is frozen or stalled still accepts connections, but sends no headers.
            async with asyncio.timeout(time_to_connect(monotonic() - self._outage_began)):
                with suppress(grpc.RpcError):  # The stream reports it.
                    await call.initial_metadata()
        except TimeoutError:
            self._search.shun(address, monotonic())
            raise Unavailable("no answer in time") from None
        stream = Stream(call, self._runner, self._reports, partial(self._search.welcomed, address))
        welcome = await stream.greet(self._hello)
        self._search.welcomed(address, welcome.nodes)
        self._failures.clear()
        self._outage_is_logged = False
        self.connected = True
        log.info(
            "Executor %s of %s is connected to %s.", self._hello.name, self._hello.app, address
        )
        await stream.work()

    def _log_outage(self, what: str) -> None:
        if not self._outage_is_logged:
            self._outage_is_logged = True
            log.warning("%s (%s). Trying until one answers.", what, self.trouble)
