"""A client's connections: made when first needed, shared by threads, and never carried over a fork.

`AsyncClient` uses them too, through futures. A `grpc.aio` channel would tie it to one event loop,
and would break gRPC in any process forked while that channel exists.
"""

import os
import threading
from functools import cache
from typing import Any
from weakref import WeakSet

import grpc

from tickwell.client.ctrl_c import ctrl_c_deferred
from tickwell.client.node_connection import NodeConnection
from tickwell.client.plan import Try
from tickwell.connection.settings import Settings
from tickwell.connection.status import to_error
from tickwell.errors import Unavailable

_FORK_GRACE = 0.25  # How long a fork waits for tries in flight. Any left are cut off, and resent.

_gate = threading.RLock()  # Held to begin a try, and all through a fork.
_everyone: WeakSet[Channels] = WeakSet()


class CutOff(Unavailable):
    """A try was ended by a fork or by `close`, through no fault of the node."""


class Channels:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._metadata = settings.metadata
        self._current: dict[str, NodeConnection] = {}
        self._retired: list[NodeConnection] = []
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
            metadata = step.metadata or self._metadata
            return connection.method(step)(step.request, step.timeout, metadata)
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
            # Interrupted here, gRPC can be left without the thread that takes answers. Later calls
            # on the channel would then wait for ever, and so would closing it.
            with _gate, ctrl_c_deferred():
                connection = self._connection(step.address)
                step.future = connection.method(step).future(
                    step.request, step.timeout, step.metadata or self._metadata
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

    def _connection(self, address: str) -> NodeConnection:
        connection = self._current.get(address)
        if connection is None or connection.failed:
            # A new channel connects at once, not after gRPC's back-off, and a load balancer may
            # give it another node.
            self._retired += [connection] if connection else []
            for old in [each for each in self._retired if each.is_idle()]:
                self._retired.remove(old)
                old.close(0)
            _keep_grpc_running(os.getpid())
            connection = self._current[address] = NodeConnection(self._settings.channel(address))
        return connection


def _cut_off() -> CutOff:
    return CutOff("the client closed its connection", outcome_unknown=True)


@cache
def _keep_grpc_running(process_id: int) -> grpc.Channel:
    """A channel that is never used, so never connects, and is never closed.

    With the last channel gRPC shuts down, on a thread of its own. A fork at that moment hangs.
    """
    return grpc.insecure_channel("unused.invalid")


def _before_fork() -> None:
    """A child that inherits an open channel may be unable to use even a new one."""
    _gate.acquire()
    for channels in list(_everyone):
        channels.close(_FORK_GRACE)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_gate.release, after_in_child=_gate.release
    )
