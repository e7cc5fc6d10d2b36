"""A client's connections: made when first needed, shared by threads, and never carried over a fork.

`AsyncClient` uses them too, through futures. A `grpc.aio` channel would tie it to one event loop,
and would break gRPC in any process forked while that channel exists.
"""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable
from typing import Any
from weakref import WeakSet

import grpc

from tickwell.client.plan import Try
from tickwell.connection.settings import Settings
from tickwell.connection.status import to_error
from tickwell.errors import TickwellError, Unavailable
from tickwell.v1.scheduler_pb2_grpc import SchedulerServiceStub

_FORK_GRACE = 0.25  # How long a fork waits for tries in flight. Any left are cut off, and resent.

_gate = threading.RLock()  # Held to begin a try, and all through a fork.
_everyone: WeakSet[Channels] = WeakSet()


class Channels:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._metadata = settings.metadata
        self._current: dict[str, _Connection] = {}
        self._retired: list[_Connection] = []
        with _gate:
            _everyone.add(self)

    def send(self, step: Try) -> Any:
        """Makes the try, or finishes one that was started, and blocks until its answer."""
        if step.future or step.held:
            return self.answer(step)
        with _gate:
            connection = self._connection(step.address)
            connection.blocking.add(id(step))
        try:
            return connection.method(step)(step.request, step.timeout, self._metadata)
        except grpc.RpcError as error:
            raise connection.failure(error) from None
        except ValueError:
            if not connection.closed:
                raise
            raise _cut_off() from None
        finally:
            connection.blocking.discard(id(step))

    def start(self, step: Try) -> grpc.Future[Any]:
        """Starts the try, if it has not been, without waiting for it."""
        if step.future is None:
            with _gate:
                connection = self._connection(step.address)
                step.future = connection.method(step).future(
                    step.request, step.timeout, self._metadata
                )
                connection.watch(step.future, held=step.held)
        return step.future

    def answer(self, step: Try) -> Any:
        future = self.start(step)
        try:
            return future.result()
        except grpc.RpcError as error:
            raise to_error(error) from None
        except grpc.FutureCancelledError:
            raise _cut_off() from None
        finally:
            future.cancel()  # Does nothing unless Ctrl-C ended the wait.

    def close(self, grace: float = 0) -> None:
        with _gate:
            for connection in (*self._current.values(), *self._retired):
                connection.close(grace)
            self._current, self._retired = {}, []

    def _connection(self, address: str) -> _Connection:
        connection = self._current.get(address)
        if connection is None or connection.failed:
            # A new channel connects at once, not after gRPC's back-off, and a load balancer may
            # give it another node.
            self._retired += [connection] if connection else []
            for old in [each for each in self._retired if each.is_idle()]:
                self._retired.remove(old)
                old.close(0)
            connection = self._current[address] = _Connection(self._settings.channel(address))
        return connection


class _Connection:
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


def _cut_off() -> Unavailable:
    return Unavailable("the client closed its connection", outcome_unknown=True)


def _wait_until(condition: Callable[[], bool], seconds: float) -> None:
    give_up_at = time.monotonic() + seconds
    while not condition() and time.monotonic() < give_up_at:
        time.sleep(0.0005)


def _before_fork() -> None:
    """A child that inherits an open channel may be unable to use even a new one."""
    _gate.acquire()
    for channels in list(_everyone):
        channels.close(_FORK_GRACE)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_gate.release, after_in_child=_gate.release
    )
