"""What takes the place of the cluster in a test."""

from typing import Protocol

from tickwell.client import AsyncClient, Client
lazy from tickwell.app import App
lazy from tickwell.executor.embedded import EmbeddedExecutor
lazy from tickwell.outbox import Outbox


class StandIn(Protocol):
    def client[C: (Client, AsyncClient)](self, app: App, kind: type[C]) -> C: ...

    def now_us(self, app: App) -> int: ...

    def watch(self, outbox: Outbox) -> None: ...

    def executor(self) -> EmbeddedExecutor: ...
