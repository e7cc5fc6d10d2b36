"""What takes the place of the cluster in a test."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol, TypeVar

from tickwell.client import AsyncClient, Client

if TYPE_CHECKING:
    from tickwell.app import App
    from tickwell.executor.embedded import EmbeddedExecutor
    from tickwell.outbox import Outbox

C = TypeVar("C", Client, AsyncClient)


class StandIn(Protocol):
    def client(self, app: App, kind: type[C]) -> C: ...

    def now_us(self, app: App) -> int: ...

    def watch(self, outbox: Outbox) -> None: ...

    def executor(self) -> EmbeddedExecutor: ...
