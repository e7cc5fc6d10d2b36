"""How a console is set up."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from flask import current_app

from tickwell.connection.settings import Settings


@dataclass(frozen=True, kw_only=True)
class ConsoleSettings:
    nodes: Settings
    url: str = ""  # Where people reach it, if that is through a proxy.
    trust_proxy: bool = False  # Believe the X-Forwarded-* headers.

    @property
    def prefix(self) -> str:
        return urlsplit(self.url).path.rstrip("/")

    @property
    def https(self) -> bool:
        return self.url.startswith("https://")


def settings() -> ConsoleSettings:
    current: ConsoleSettings = current_app.extensions["settings"]
    return current
