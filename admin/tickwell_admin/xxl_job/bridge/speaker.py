"""Speaks for one executor: keeps its stream to the leader open while there is a use for that."""

import asyncio
import logging
from contextlib import suppress
from typing import TYPE_CHECKING

import grpc

from tickwell.connection.status import error_detail, to_error
from tickwell.errors import Unavailable
from tickwell.executor.stream import SILENCE_SECONDS
from tickwell.v1.executor_pb2 import Hello, Report, WorkRequest, WorkResponse
from tickwell.values.instants import SECOND
from tickwell.values.version import VERSION
from tickwell_admin.xxl_job.bridge.chores import wait_for
from tickwell_admin.xxl_job.bridge.cluster import is_being_cancelled
from tickwell_admin.xxl_job.bridge.conductor import Conductor
from tickwell_admin.xxl_job.bridge.context import Context
from tickwell_admin.xxl_job.bridge.memos import Kind, Target
from tickwell_admin.xxl_job.bridge.probe import Probe
from tickwell_admin.xxl_job.names import GLUE_TYPES, app_name_for

if TYPE_CHECKING:
    Call = grpc.aio.StreamStreamCall[WorkRequest, WorkResponse]

log = logging.getLogger("tickwell.xxl_bridge")

LABELS = {"via": "xxl-job"}
AFTER_A_BREAK = 0.1  # Seconds.
HEARTBEAT_SECONDS = 0.9
AFTER_A_REFUSAL = 1.0


class Speaker:
    def __init__(self, context: Context, target: Target, *, listed: bool = False) -> None:
        self._context = context
        self._news = asyncio.Event()
        self.probe = Probe(context.remote(target), self._news.set, listed=listed)
        self._conductor = Conductor(context, self.probe, on_idle=self._news.set)
        self._starts_read = 0
        self._last_refusal = ""

    async def run(self) -> None:
        """Returns when the executor is no longer registered, and holds nothing."""
        probing = self._context.chores.start(self.probe.run())
        try:
            while self.probe.is_registered or self._conductor.attempts:
                if self.probe.takes_work or self._conductor.attempts:
                    await asyncio.sleep(await self._try())
                else:
                    await wait_for(self._news, HEARTBEAT_SECONDS)
        finally:
            probing.cancel()

    async def _try(self) -> float:
        """Says how long to wait before the next stream."""
        cluster = self._context.cluster
        stub = await cluster.leader()
        try:
            call = stub.Work(metadata=cluster.metadata)
            try:
                await self._converse(call)
            finally:
                self._conductor.connected = False
                call.cancel()
        except grpc.RpcError as error:
            if error_detail(error) and error.code() is not grpc.StatusCode.UNAVAILABLE:
                self._on_refusal(error)
                return AFTER_A_REFUSAL
            cluster.doubt(stub)
        except Unavailable, TimeoutError, grpc.aio.UsageError, asyncio.CancelledError:
            if is_being_cancelled():
                raise
            cluster.doubt(stub)
        return AFTER_A_BREAK

    def _on_refusal(self, error: grpc.RpcError) -> None:
        standing_by = error.code() is grpc.StatusCode.ALREADY_EXISTS
        if standing_by:
            self._conductor.let_go(list(self._conductor.attempts))
        if self._last_refusal != (refusal := str(to_error(error))):
            self._last_refusal = refusal
            level = logging.INFO if standing_by else logging.ERROR
            log.log(level, "Not speaking for %s: %s", self.probe.remote.target.url, refusal)

    async def _converse(self, call: Call) -> None:
        hello = self._hello()
        async with asyncio.timeout(SILENCE_SECONDS):
            await _write(call, WorkRequest(hello=hello))
        while not (response := await _read(call)).HasField("welcome"):
            pass
        log.info("Speaking for %s of app %r.", hello.name, hello.app)
        self._context.cluster.learn_nodes(response.welcome.nodes)
        self._conductor.welcome(response.welcome)
        self._conductor.connected, self._starts_read, self._last_refusal = True, 0, ""
        reporting = self._context.chores.start(self._report(call, hello))
        try:
            while True:
                dispatch = (await _read(call)).dispatch
                if dispatch.nodes:
                    self._context.cluster.learn_nodes(dispatch.nodes)
                # Starts that cross with the end of the stream have no ticket, and are handed back.
                if not reporting.done():
                    self._conductor.obey(dispatch)
                    self._starts_read += len(dispatch.starts)
                if dispatch.starts:
                    self._news.set()
        finally:
            reporting.cancel()

    async def _report(self, call: Call, hello: Hello) -> None:
        """Closes the stream when the executor has drained, or is no longer what `hello` says."""
        draining, sequence = hello.draining, 0
        while not (draining and self.probe.takes_work) and self._is_described_by(hello):
            draining, sequence = not self.probe.takes_work, sequence + 1
            report = Report(sequence=sequence, starts_read=self._starts_read, draining=draining)
            if not await _write(call, WorkRequest(report=report)):
                return
            if draining and not self._conductor.attempts:
                break
            await wait_for(self._news, HEARTBEAT_SECONDS)
        await call.done_writing()

    def _hello(self) -> Hello:
        settings, remote = self._context.settings, self.probe.remote
        hello = Hello(
            app=app_name_for(remote.target.app),
            name=remote.target.url,
            version=VERSION,
            slots=settings.slots,
            labels=LABELS,
            any_handler=True,
            languages=GLUE_TYPES if remote.kind is Kind.JAVA else (),
            held=[attempt.held for attempt in self._conductor.attempts.values()],
            draining=not self.probe.takes_work,
        )
        hello.durable.speaker = self._context.name
        hello.durable.grace_us = round(settings.grace * SECOND)
        # What one bridge was told to call is no reason for another to.
        hello.durable.memo = "" if self.probe.listed else remote.target.encode()
        return hello

    def _is_described_by(self, hello: Hello) -> bool:
        return bool(hello.languages) == (self.probe.remote.kind is Kind.JAVA)


async def _read(call: Call) -> WorkResponse:
    async with asyncio.timeout(SILENCE_SECONDS):
        response = await call.read()
    if not isinstance(response, WorkResponse):
        raise Unavailable("The leader closed the stream.")
    return response


async def _write(call: Call, request: WorkRequest) -> bool:
    """False if the stream has ended. Only a read gives the true reason."""
    with suppress(grpc.RpcError, asyncio.InvalidStateError):
        await call.write(request)
        return True
    return False
