"""What an `App` uses in place of a cluster while a kit is open."""

from typing import Any, Self

from google.protobuf.message import Message

from tickwell.app import App
from tickwell.client import AsyncClient, Client
from tickwell.client.plan import Plan, Try
from tickwell.client.resending import Nodes
from tickwell.outbox import Outbox
from tickwell.testing.answers import Answers
from tickwell.testing.cluster import Cluster

_NOWHERE = "kit.invalid:1"


class KitStandIn:
    """Also how the cluster learns which apps the test uses."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._nodes = _NodesInMemory(Answers(cluster))
        self._clients: dict[tuple[type, str], Any] = {}

    def client[C: (Client, AsyncClient)](self, app: App, kind: type[C]) -> C:
        self._cluster.apps[app.name] = app
        if (kind, app.name) not in self._clients:
            made = self._clients[kind, app.name] = kind(
                app.name, url=_NOWHERE, token="kit", tls=False
            )
            made.nodes = self._nodes
        client: C = self._clients[kind, app.name]
        return client

    def now_us(self, app: App) -> int:
        self._cluster.apps[app.name] = app
        return self._cluster.now_us

    def watch(self, outbox: Outbox) -> None:
        self._cluster.outboxes.setdefault(outbox)

    def executor(self) -> Any:
        return _IdleExecutor()


class _NodesInMemory(Nodes):
    def __init__(self, answers: Answers) -> None:
        self._answers = answers

    def head_start(self, request: Message) -> Try:
        return Try(_NOWHERE, request, 0)

    def call(self, request: Message, response_type: type, **_: object) -> Plan[Any]:
        yield from ()
        return self._answers.to(request)


class _IdleExecutor:
    """For a service that starts `app.executor()` itself. Only the test runs handlers."""

    def start(self) -> Self:
        return self

    def stop(self, *exception: object) -> None: ...

    def wait_connected(self, timeout: object = None) -> None: ...

    __enter__, __exit__ = start, stop

    async def __aenter__(self) -> _IdleOnLoop:
        return _IdleOnLoop()

    async def __aexit__(self, *exception: object) -> None: ...


class _IdleOnLoop:
    async def wait_connected(self, timeout: object = None) -> None: ...
