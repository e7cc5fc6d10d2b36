"""What every kind of outbox does, and what each must supply."""

import os
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from typing import Any

from tickwell.checks import checked_count, checked_duration
from tickwell.errors import InvalidInput
from tickwell.outbox.entry import StuckEntry
from tickwell.outbox.relay import Relay
from tickwell.outbox.store import Store
from tickwell.values.durations import Duration, format_duration
from tickwell.values.instants import MILLISECOND, SECOND
from tickwell.values.limits import LARGEST_ID
from tickwell.values.text import quoted
lazy from tickwell.app import App

DEFAULT_POLL = "500ms"
DEFAULT_LEASE = "10s"


class Outbox(ABC):
    """A table in the application's database, which each of the app's executors offers to relay."""

    def __init__(self, app: App, *, poll: Duration, lease: Duration) -> None:
        self.app = app
        self.poll_us = _at_least("poll", poll, 10 * MILLISECOND)
        self.lease_us = _at_least("lease", lease, SECOND)
        self._relays: dict[Relay, int] = {}  # With its process's id, since a fork copies this.
        app.companion(self.relay)

    def backlog(self) -> int:
        """How many entries the cluster has not taken yet."""
        with self.open() as store:
            return store.count()

    def stuck(self, limit: int = 100) -> list[StuckEntry]:
        """The oldest of the entries that the cluster has refused."""
        with self.open() as store:
            return store.stuck(checked_count("limit", limit, 1, 1_000_000))

    def discard(self, entry_id: int) -> bool:
        """Deletes a stuck entry, which frees those behind it. False if no such entry is stuck."""
        with self.open() as store:
            return store.discard(checked_count("entry_id", entry_id, 1, LARGEST_ID))

    async def relay(self) -> None:
        """Forwards entries, whenever no other relay does. The app's executors run this."""
        relay = Relay(self)
        self._relays[relay] = os.getpid()
        try:
            await relay.run()
        finally:
            del self._relays[relay]

    @abstractmethod
    def open(self) -> AbstractContextManager[Store]:
        """The tables, for the calling thread."""

    @abstractmethod
    def insert(self, transaction: object, row: dict[str, Any]) -> None:
        """Writes an entry in the caller's open transaction, and refuses if there is none."""

    @abstractmethod
    async def ainsert(self, transaction: object, row: dict[str, Any]) -> None: ...

    @property
    def _is_relayed_here(self) -> bool:
        return os.getpid() in list(self._relays.values())

    def _wake(self, *_: object) -> None:
        for relay in list(self._relays):
            relay.wake()


def _at_least(field: str, value: Duration, least_us: int) -> int:
    if (length_us := checked_duration(field, value)) < least_us:
        raise InvalidInput(
            f"{field} is {quoted(value)}. Give at least {format_duration(least_us)}.", field=field
        )
    return length_us
