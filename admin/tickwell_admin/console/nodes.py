"""Calls the nodes in the viewer's name, on connections that all requests share."""

import time
from dataclasses import replace
from typing import Any

from flask import current_app, g
from google.protobuf.message import Message

from tickwell.client import Client
from tickwell.client.channels import Channels
from tickwell.client.plan import Try
from tickwell.client.resending import Nodes
from tickwell.connection.settings import Settings
from tickwell.unique_names import new_request_id
from tickwell.v1 import scheduler_pb2 as api

_DEADLINE = 10
_CONNECT_DEADLINE = 1  # Somebody at a browser would rather hear soon that no node is there.
_NODES_STAY_KNOWN = 10


class Cluster:
    """The nodes that the console was given, and those that they have told of."""

    def __init__(self, settings: Settings) -> None:
        self.settings = replace(settings, token="")
        self.channels = Channels(self.settings)
        self.addresses: tuple[str, ...] = ()
        self._ask_at = 0.0
        self._use(settings.addresses)

    def keep_up(self) -> None:
        """Only a viewer's credential can ask which nodes there are."""
        if time.monotonic() >= self._ask_at:
            status()

    def learn(self, status: api.GetStatusResponse) -> None:
        self._ask_at = time.monotonic() + _NODES_STAY_KNOWN
        told = sorted(node.address for node in status.nodes)
        self._use(tuple(dict.fromkeys([*self.settings.addresses, *told])))

    def _use(self, addresses: tuple[str, ...]) -> None:
        if addresses != self.addresses:
            self.addresses = addresses
            self.nodes = Nodes(addresses, _DEADLINE, _CONNECT_DEADLINE, self.channels)


class _Bearer(Channels):
    """Sends one credential over the shared connections."""

    def __init__(self, shared: Channels, token: str) -> None:
        self._shared = shared
        self._metadata = Settings((), token).metadata

    def send(self, step: Try) -> Any:
        step.metadata = self._metadata
        return self._shared.send(step)


class _ViewersClient(Client):
    def __init__(self, app: str | None, token: str) -> None:
        self.app, self.settings, self.nodes = app, cluster().settings, cluster().nodes
        self._channels = _Bearer(cluster().channels, token)


def cluster() -> Cluster:
    current: Cluster = current_app.extensions["cluster"]
    return current


def call[Response: Message](
    request: Message, response_type: type[Response], *, token: str | None = None, hold: float = 0
) -> Response:
    """Calls the method that the request is named after. Raises `TickwellError`.

    `hold` is how many seconds the node may sit on it.
    """
    if getattr(request, "request_id", None) == "":  # It may be sent again, to another node.
        request.request_id = new_request_id()  # type: ignore[attr-defined]
    bearer = _ViewersClient(None, g.secret if token is None else token)
    return bearer.call(request, response_type, hold=hold)


def client(app: str | None = None) -> Client:
    """The SDK's client, for what it does on top of the bare calls."""
    return _ViewersClient(app, g.secret)


def status() -> api.GetStatusResponse:
    """Asked for at most once in a request."""
    if "status" not in g:
        g.status = call(api.GetStatusRequest(), api.GetStatusResponse)
        cluster().learn(g.status)
    current: api.GetStatusResponse = g.status
    return current


def app_names() -> list[str]:
    return [app.name for app in call(api.ListAppsRequest(), api.ListAppsResponse).apps]
