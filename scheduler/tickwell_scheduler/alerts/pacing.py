"""Keeps the search for alerts from making any start late."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterable

STRETCH = 0.001  # Seconds of work, after which the leader's loop gets as long.
LONGEST_REST = 120.0
PAGE = 200


async def gently[T](items: Iterable[T]) -> AsyncIterator[T]:
    """For long work between statements, outside any transaction."""
    rest_at = time.monotonic() + STRETCH
    for item in items:
        yield item
        if time.monotonic() > rest_at:
            await asyncio.sleep(STRETCH)
            rest_at = time.monotonic() + STRETCH


def pages[T](items: list[T], size: int = PAGE) -> Iterable[list[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def rest_after(cpu_seconds: float, shortest_threshold: float) -> float:
    """Inspections take a sliver of a core, unless that would be slow for the thresholds. Even in
    a huge outage they take only a twentieth."""
    return max(min(500 * cpu_seconds, shortest_threshold / 4), min(20 * cpu_seconds, LONGEST_REST))
