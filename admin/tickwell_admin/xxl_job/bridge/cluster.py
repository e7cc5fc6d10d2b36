"""A bridge's one connection to whichever node leads."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable
from time import monotonic
from typing import TYPE_CHECKING

import grpc

from tickwell.connection.settings import Settings
from tickwell.connection.status import error_detail, to_error
from tickwell.errors import Unauthenticated
from tickwell.executor.search import Search, pause_between_rounds, time_to_connect
from tickwell.executor.stream import SILENCE_SECONDS
from tickwell.v1.executor_pb2 import RecallRequest, RecallResponse
from tickwell.v1.executor_pb2_grpc import ExecutorServiceStub
from tickwell.values.instants import now_us

if TYPE_CHECKING:
    from tickwell.v1.executor_pb2_grpc import ExecutorServiceAsyncStub

log = logging.getLogger("tickwell.xxl_bridge")


CALL_TIMEOUT = 10.0
_AFTER_A_FAILURE = 0.1


class Cluster:
    def __init__(self, settings: Settings) -> None:
        self.metadata = settings.metadata
        self.log_limit = 0  # Known once there is a leader.
        self._settings = settings
        self._search = Search(settings.addresses)
        self._stub: ExecutorServiceAsyncStub | None = None
        self._address = ""
        self._found, self._doubted = asyncio.Event(), asyncio.Event()
        self._clock_offset = 0

    @property
    def has_leader(self) -> bool:
        return self._stub is not None

    def now(self) -> int:
        """By the leader's clock."""
        return now_us() + self._clock_offset

    def set_clock(self, leaders_now: int) -> None:
        self._clock_offset = leaders_now - now_us()

    def learn_nodes(self, addresses: Iterable[str]) -> None:
        self._search.welcomed(self._address, addresses)

    async def leader(self) -> ExecutorServiceAsyncStub:
        while self._stub is None:
            await self._found.wait()
        return self._stub

    def doubt(self, stub: ExecutorServiceAsyncStub) -> None:
        """A call to this node has failed, so it may no longer lead."""
        if stub is self._stub:
            self._doubted.set()

    async def call[T](self, make: Callable[[ExecutorServiceAsyncStub], Awaitable[T]]) -> T:
        """Makes a call that is safe to repeat, until a leader answers it."""
        while True:
            stub = await self.leader()
            try:
                return await make(stub)
            except grpc.RpcError as error:
                self.doubt(stub)
                if error.code() is not grpc.StatusCode.UNAVAILABLE:
                    log.warning("A call to the cluster failed: %s", to_error(error))
                    await asyncio.sleep(1)
            except grpc.aio.UsageError, asyncio.CancelledError:  # Its channel has been closed.
                if is_being_cancelled():
                    raise
            await asyncio.sleep(_AFTER_A_FAILURE)

    async def recall(self, request: RecallRequest) -> RecallResponse:
        return await self.call(
            lambda stub: stub.Recall(request, metadata=self.metadata, timeout=CALL_TIMEOUT)
        )

    async def run(self) -> None:
        """Raises `Unauthenticated`, which trying again cannot cure."""
        outage_began, told = monotonic(), False
        while True:
            for address in self._search.round(monotonic()):
                trouble = await self._stay_with(
                    address, time_to_connect(monotonic() - outage_began)
                )
                if self._address:
                    self._address = ""
                    outage_began, told = monotonic(), False
                    break
            if not told:
                log.warning("There is no leader (%s: %s). Trying on.", address, trouble.rstrip("."))
                told = True
            await asyncio.sleep(pause_between_rounds(monotonic() - outage_began))

    async def _stay_with(self, address: str, patience: float) -> str:
        """Uses the node for as long as it leads, and says why not any longer."""
        # A new connection each time, so that a load balancer can pick another node.
        async with self._settings.aio_channel(address) as channel:
            stub = ExecutorServiceStub(channel)
            try:
                while True:
                    self._doubted.clear()
                    asked = stub.Recall(RecallRequest(), metadata=self.metadata, timeout=patience)
                    self.log_limit = (await asked).log_limit
                    if self._stub is None:
                        log.info("Connected to the leader at %s.", address)
                    self._stub, self._address = stub, address
                    self._found.set()
                    await self._doubted.wait()
                    patience = SILENCE_SECONDS  # Leaving a leader closes every stream.
            except grpc.RpcError as rpc_error:
                if isinstance(error := to_error(rpc_error), Unauthenticated):
                    raise error from None
                if detail := error_detail(rpc_error):
                    self._search.learn_leader(detail.leader)
                elif rpc_error.code() is grpc.StatusCode.DEADLINE_EXCEEDED:
                    self._search.shun(address, monotonic())
                return str(error)
            finally:
                self._stub = None
                self._found.clear()


def is_being_cancelled() -> bool:
    """gRPC also raises CancelledError in whoever awaits a call whose channel is closed."""
    task = asyncio.current_task()
    return task is not None and task.cancelling() > 0
