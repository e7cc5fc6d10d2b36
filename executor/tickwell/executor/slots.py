"""Lets attempts start as slots and threads fall free, since the leader may send more than fit."""

import asyncio
from collections import deque
from collections.abc import Callable, Collection, Mapping

from tickwell.executor.attempt import Attempt
from tickwell.executor.capacity import Capacity
from tickwell.executor.offer import Offer
from tickwell.values.instants import MILLISECOND, SECOND, monotonic_us

# A longer wait shows that the leader guessed wrong, and another executor may have room.
PATIENCE_US = 150 * MILLISECOND


class Slots:
    def __init__(
        self,
        loop: asyncio.AbstractEventLoop,
        capacity: Capacity,
        offers: Mapping[str, Offer],
        *,
        launch: Callable[[Attempt], None],
        hand_back: Callable[[Collection[Attempt]], None],
    ) -> None:
        self._loop, self._launch, self._hand_back = loop, launch, hand_back
        self._free, self._threads = capacity.slots, capacity.threads
        self._threaded = {name for name, offer in offers.items() if offer.declaration.threaded}
        self._on_threads: set[Attempt] = set()
        self._for_slot: deque[Attempt] = deque()
        self._for_thread: deque[Attempt] = deque()  # These came before all of the others.
        self.filling = False  # Some that have waited are about to start.
        self._timer: asyncio.TimerHandle | None = None

    def enter(self, attempts: list[Attempt]) -> None:
        self._end_long_waits()
        self._for_slot += attempts
        self._fill()
        if self._timer is None:
            self._watch_waiting()

    def leave(self, attempt: Attempt) -> None:
        self._free += attempt.has_slot
        if self._on_threads:
            self._on_threads.discard(attempt)
        if not self.filling and (self._for_slot or self._for_thread):
            self.filling = True
            self._loop.call_soon(self._refill)

    def hand_back_waiting(self) -> None:
        waiting = [*self._for_thread, *self._for_slot]
        self._for_thread.clear()
        self._for_slot.clear()
        self._hand_back(waiting)

    def _refill(self) -> None:
        self.filling = False
        self._end_long_waits()  # A handler that has blocked the loop has held the timer back too.
        self._fill()

    def _fill(self) -> None:
        on_threads, for_slot, for_thread = self._on_threads, self._for_slot, self._for_thread
        while self._free:
            if for_thread and len(on_threads) < self._threads:
                on_threads.add(attempt := for_thread.popleft())
            elif not for_slot:
                return
            elif self._threaded and self._needs_thread(for_slot[0]):
                for_thread.append(for_slot.popleft())
                continue
            else:
                attempt = for_slot.popleft()
            self._free -= 1
            attempt.has_slot = True
            self._launch(attempt)

    def _needs_thread(self, attempt: Attempt) -> bool:
        job = attempt.start.job
        handler = attempt.start.handler or job
        return handler in self._threaded and job not in attempt.arrival.programs

    def _watch_waiting(self) -> None:
        left_us = self._end_long_waits()
        self._timer = (
            self._loop.call_later(left_us / SECOND, self._watch_waiting) if left_us else None
        )

    def _end_long_waits(self) -> int:
        """Gives how much longer the first that is left may wait, or 0 if there is none."""
        if waiting := self._for_thread or self._for_slot:
            if (left_us := waiting[0].start_at_us + PATIENCE_US - monotonic_us()) > MILLISECOND:
                return left_us
            self.hand_back_waiting()  # All, so that none overtakes another.
        return 0
