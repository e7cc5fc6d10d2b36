"""One channel to one node, and the tries in flight on it."""

import time
from collections.abc import Callable
from typing import Any

import grpc

from tickwell.client.plan import Try
from tickwell.connection.status import to_error
from tickwell.errors import TickwellError, Unavailable
from tickwell.v1.scheduler_pb2_grpc import SchedulerServiceStub


class NodeConnection:
    def __init__(self, channel: grpc.Channel) -> None:
        self._channel = channel
        self._stub = SchedulerServiceStub(channel)
        self._futures: dict[grpc.Future[Any], bool] = {}  # In flight, and whether it is held.
        self.blocking: set[int] = set()
        self.failed = self.closed = False

    def method(self, step: Try) -> Any:
        return getattr(self._stub, type(step.request).__name__.removesuffix("Request"))

    def failure(self, rpc_error: grpc.RpcError) -> TickwellError:
        error = to_error(rpc_error)
        self.failed |= isinstance(error, Unavailable)
        return error

    def watch(self, future: grpc.Future[Any], *, held: bool) -> None:
        self._futures[future] = held
        future.add_done_callback(self._forget)

    def is_idle(self) -> bool:
        return not self._futures and not self.blocking

    def close(self, grace: float) -> None:
        for future, held in self._futures.copy().items():
            if held:
                future.cancel()
        _wait_until(self.is_idle, grace)
        # gRPC can leave a future unanswered for ever if its channel is closed under it.
        for future in self._futures.copy():
            future.cancel()
        _wait_until(lambda: not self._futures, 1)
        self.closed = True
        self._channel.close()

    def _forget(self, future: grpc.Future[Any]) -> None:
        if not future.cancelled() and isinstance(error := future.exception(), grpc.RpcError):
            self.failure(error)
        del self._futures[future]


def _wait_until(condition: Callable[[], bool], seconds: float) -> None:
    give_up_at = time.monotonic() + seconds
    while not condition() and time.monotonic() < give_up_at:
        time.sleep(0.0005)
