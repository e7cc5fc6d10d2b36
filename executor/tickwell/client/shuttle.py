"""Carries lone submissions to a node in batches.

Nothing waits to fill a batch: one forms from whatever came in while others were in flight. Each
submission has its own request id and its own timeout, so sharing changes no caller's outcome.
"""

import asyncio
import copy
import math
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from itertools import chain

from tickwell.client.splitting import BATCH_BYTES, BATCH_ITEMS
from tickwell.errors import TickwellError, Unavailable
from tickwell.v1 import scheduler_pb2 as api

# With two batches in flight, callers make the next while the node stores the last. That is worth
# the cost of one more call only for a crowd.
TRIPS = 2
CROWD = 50
TIMER_GRAIN = 0.01  # Seconds.


@dataclass(slots=True)
class _Share:
    """One rider's part of a response. It stands in for a `SubmitResponse`, at less cost."""

    runs: tuple[api.Submitted]


@dataclass(slots=True, eq=False)
class _Rider:
    request: api.SubmitRequest
    expires_at: float
    answer: asyncio.Future[_Share]
    in_flight: bool = False

    def miss(self, why: str) -> None:
        self.fail(Unavailable(why, outcome_unknown=self.in_flight))

    def fail(self, error: Exception) -> None:
        if not self.answer.done():
            self.answer.set_exception(copy.copy(error))  # Each caller adds its own outcome to it.


@dataclass(slots=True, eq=False)
class _Trip:
    riders: list[_Rider]
    keys: set[tuple[str, str]]
    request: api.SubmitRequest


class Shuttle:
    def __init__(
        self,
        send: Callable[[api.SubmitRequest, float], Awaitable[api.SubmitResponse]],
        on_idle: Callable[[], object],
    ) -> None:
        self._send, self._on_idle = send, on_idle
        self._loop = asyncio.get_running_loop()
        self._waiting: deque[_Rider] = deque()
        self._trips: list[_Trip] = []
        self._drivers: set[asyncio.Task[bool]] = set()
        self._most = BATCH_ITEMS
        # One timer for all, since a timer each would be a good part of a submission's cost.
        self._timer: asyncio.TimerHandle | None = None
        self._timer_at = math.inf

    def board(self, request: api.SubmitRequest, timeout: float) -> asyncio.Future[_Share]:
        rider = _Rider(request, self._loop.time() + timeout, self._loop.create_future())
        self._waiting.append(rider)
        if rider.expires_at < self._timer_at:
            self._set_timer(rider.expires_at)
        if not self._drivers or (len(self._waiting) == CROWD and len(self._drivers) < TRIPS):
            self._add_driver()
        return rider.answer

    def _add_driver(self) -> None:
        self._drivers.add(driver := self._loop.create_task(self._drive()))
        driver.add_done_callback(self._retire)

    def _retire(self, driver: asyncio.Task[bool]) -> None:
        self._drivers.remove(driver)
        if driver.cancelled():
            for rider in self._waiting:
                rider.miss("its sender was cancelled")
        elif self._waiting and (
            not self._drivers or (driver.result() and len(self._waiting) >= CROWD)
        ):
            self._add_driver()  # These came in as it was ending.
        if not self._drivers:
            self._set_timer(math.inf)
            self._on_idle()

    async def _drive(self) -> bool:
        """Says whether there was anything that it could carry."""
        carried = False
        while (trip := self._load()).riders:
            self._trips.append(trip)
            carried, again = True, trip.riders
            try:
                again = await self._carry(trip)
            finally:
                self._trips.remove(trip)
                self._waiting.extendleft(reversed(again))
            # A node names one bad item at a time. Short batches keep many from costing n².
            self._most = max(len(again) // 2, 1) if again else min(2 * self._most, BATCH_ITEMS)
        return carried

    def _load(self) -> _Trip:
        waiting, trip, size = self._waiting, _Trip([], set(), api.SubmitRequest()), 0
        riders, keys = trip.riders, trip.keys
        # With eager tasks, a driver gets here before it has been counted.
        idle_drivers = max(1, len(self._drivers) - len(self._trips))
        most = min(self._most, -(-len(waiting) // idle_drivers))
        while waiting and len(riders) < most and size < BATCH_BYTES:
            rider = waiting.popleft()
            if rider.answer.done():  # Cancelled, or out of time.
                continue
            asked = rider.request.submissions[0]
            if asked.key:
                key = (asked.job, asked.key)
                # It must not overtake an earlier rider, nor be refused for a key that that one may
                # never get.
                if any(key in each.keys for each in self._trips) or (
                    key in keys and asked.if_exists == api.IF_EXISTS_ERROR
                ):
                    waiting.appendleft(rider)
                    break
                keys.add(key)
            rider.in_flight = True
            riders.append(rider)
            size += trip.request.MergeFromString(rider.request.SerializeToString())
        return trip

    async def _carry(self, trip: _Trip) -> list[_Rider]:
        """Returns those that must go again because another was refused."""
        riders = trip.riders
        timeout = max([rider.expires_at for rider in riders]) - self._loop.time()
        try:
            response = await self._send(trip.request, timeout)
        except Exception as error:
            item = error.item if isinstance(error, TickwellError) else None
            for rider in riders if item is None else [riders[item]]:
                rider.fail(error)
            for rider in riders:
                rider.in_flight = False
            return [rider for rider in riders if not rider.answer.done()]
        for rider, run in zip(riders, response.runs, strict=True):
            if not rider.answer.done():
                rider.answer.set_result(_Share((run,)))
        return []

    def _set_timer(self, at: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer_at = at
        self._timer = None if at == math.inf else self._loop.call_at(at, self._expire)

    def _expire(self) -> None:
        now, next_at = max(self._loop.time(), self._timer_at), math.inf
        for rider in chain(self._waiting, *(trip.riders for trip in self._trips)):
            if rider.expires_at <= now:
                rider.miss("no answer in time")
            else:
                next_at = min(next_at, rider.expires_at)
        self._set_timer(max(next_at, now + TIMER_GRAIN))
