"""Shares costly answers between callers, and for a while."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass

MOST_KEPT = 64
COSTLY = 10.0  # Seconds of freshness, which follow the work that an answer took.
OLDEST_USABLE = 120.0  # Seconds. Past this, no answer is better than the last one.


@dataclass
class _Entry[T]:
    work: asyncio.Task[None] | None = None
    value: T | None = None
    made_at: float = 0.0
    fresh_for: float = 0.0


class Memo[T]:
    def __init__(self) -> None:
        self._entries: dict[Hashable, _Entry[T]] = {}

    async def get(self, key: Hashable, make: Callable[[], Awaitable[tuple[T, float]]]) -> T:
        """`make` gives a value, and the seconds for which it will do. It outlives its caller."""
        entry = self._entries.pop(key, _Entry())
        self._entries[key] = entry  # As the most recently used.
        if len(self._entries) > MOST_KEPT:
            del self._entries[next(iter(self._entries))]

        async def renew() -> None:
            entry.value, entry.fresh_for = await make()
            entry.made_at = time.monotonic()

        if entry.value is None or time.monotonic() >= entry.made_at + entry.fresh_for:
            if entry.work is None or entry.work.done():
                entry.work = asyncio.create_task(renew())
                entry.work.add_done_callback(lambda task: task.cancelled() or task.exception())
            await asyncio.shield(entry.work)
        assert entry.value is not None
        return entry.value

    def was_costly(self, key: Hashable) -> bool:
        return self.last(key) is not None and self._entries[key].fresh_for > COSTLY

    def last(self, key: Hashable) -> T | None:
        entry = self._entries.get(key)
        return entry.value if entry and time.monotonic() < entry.made_at + OLDEST_USABLE else None
