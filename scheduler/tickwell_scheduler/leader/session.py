"""One executor's stream, as the leader sees it: what it holds, and what is still to be sent."""

import asyncio
import time
from collections import deque
from collections.abc import Callable

from tickwell.v1.executor_pb2 import Hello, Report, Welcome, WorkResponse
from tickwell_scheduler.alarm import Alarm
from tickwell_scheduler.leader.absence import LOST_AFTER
from tickwell_scheduler.leader.crew import Offering, Traits
from tickwell_scheduler.leader.dispatch import Starts
from tickwell_scheduler.leader.overbooking import Overbooking
from tickwell_scheduler.leader.reports import ReportReader, Tidings
from tickwell_scheduler.store.tx import Timings

# An executor is given no more while it has left starts unread this long, or has been this silent.
UNREAD_TOO_LONG = 0.25
SILENT_TOO_LONG = 2.0


class Session:
    def __init__(self, hello: Hello, offering: Offering, log_limit: int) -> None:
        self.app, self.name, self.version = hello.app, hello.name, hello.version
        self.slots, self.threads = hello.slots, hello.threads
        self.overbooking = Overbooking()
        self._overbookable = hello.overbookable
        self.offering = offering
        self.traits = Traits.of(hello)
        self.durable = hello.durable  # Empty unless it is.
        self.draining = hello.draining
        self.drained = False  # By an operator. Unlike one that is draining, it stays.
        self.claims_to_hold = {held.attempt_id: held.run_id for held in hello.held}
        self.lane = 0  # Set when it is admitted, like `on_close` and `on_room`.
        self.on_close: Callable[[Session], None] = lambda _: None
        self.on_room: Callable[[], None] = lambda: None
        # None if it was closed first.
        self.admitted: asyncio.Future[Welcome | None] = asyncio.Future()
        self.closed = False
        self._news = Alarm()
        self.last_attempt_id = 0

        self._held: dict[int, int] = {}
        self._on_threads: set[int] = set()
        self._ready: dict[int, int] = {}
        self._reader = ReportReader(self._held, self._ready, log_limit, self.name)
        self._outbox: deque[Starts] = deque()
        self._stops: list[int] = []
        self._delivered: list[int] = []
        self._stamp = hello.stamp_us
        self._heard_at = time.monotonic()
        self._responsive = True
        self._given = self._sent = self._read = 0  # Counts of starts.
        self._unread: deque[tuple[int, float]] = deque()  # `_sent` after a dispatch, and when.
        self._reported = self._committed = self._told = 0  # Sequences of reports.
        self._unhurried = False

    def adopt(self, held: dict[int, int], on_threads: set[int], ready: dict[int, int]) -> None:
        self._held.update(held)
        self._ready.update(ready)
        self._on_threads.update(on_threads)

    def room(self, threaded: bool) -> int:
        if self.closed or self.draining or self.drained or not self._responsive:
            return 0
        extra_slots, extra_threads = self.overbooking.extra(time.monotonic())
        room = self.slots + extra_slots - len(self._held)
        if threaded:
            room = min(room, self.threads + extra_threads - len(self._on_threads))
        return room if room > 0 else 0

    def load(self) -> float:
        return len(self._held) / self.slots

    def silence(self) -> float:
        return time.monotonic() - self._heard_at

    def check_responsive(self) -> None:
        """Withholds work from an executor whose loop is blocked, until it reports again."""
        overdue = self._unread and time.monotonic() - self._unread[0][1] > UNREAD_TOO_LONG
        self._responsive = not overdue and self.silence() < SILENT_TOO_LONG

    def is_at_rest(self, seconds: float) -> bool:
        """Whether it needs no check for so long, unless it is given work."""
        return not (self._held or self._unread) and self.silence() + seconds < SILENT_TOO_LONG

    def hold(self, attempt_id: int, run_id: int, threaded: bool, ready_at: int) -> None:
        self._held[attempt_id] = run_id
        self._ready[attempt_id] = ready_at
        self._given += 1
        self.last_attempt_id = attempt_id
        if threaded:
            self._on_threads.add(attempt_id)

    def send(self, starts: Starts) -> None:
        self._outbox.append(starts)
        self._news.ring()

    def stop(self, wanted: dict[int, int]) -> None:
        """Takes run ids by attempt id, and ignores those that it does not hold."""
        if held := [each for each, run_id in wanted.items() if self._held.get(each) == run_id]:
            self._stops += held
            self._news.ring()

    def note_delivered(self, ended: dict[int, int]) -> None:
        """Frees the slots of attempts whose results have come by another way than this stream."""
        for attempt_id, run_id in ended.items():
            if self._held.get(attempt_id) == run_id:
                del self._held[attempt_id]
                self._ready.pop(attempt_id, None)
                self._on_threads.discard(attempt_id)
                self._delivered.append(attempt_id)
                self._news.ring()

    def yields_to(self, newer: Session) -> bool:
        """Two speakers for one executor must not take its stream from each other in turn."""
        if self.closed or self.durable.speaker == newer.durable.speaker:
            return True
        return self.silence() > LOST_AFTER or (self.draining and not newer.draining)

    async def next_dispatch(self, seconds: float) -> WorkResponse | None:
        """Waits for something to send, or for so long. None once the session is closed."""
        await self._news.wait(seconds)
        if len(self._outbox) > 1:
            self._news.ring()
        return None if self.closed else self._dispatch()

    def _dispatch(self) -> WorkResponse:
        response = WorkResponse()
        dispatch = response.dispatch
        dispatch.stamp_us = self._stamp
        dispatch.committed = self._told = self._committed
        if self._outbox:
            starts = self._outbox.popleft()
            starts.write_into(dispatch)
            self._sent += len(starts.items)
            self._unread.append((self._sent, time.monotonic()))
        if not self._outbox:  # A stop must not overtake its start.
            dispatch.stop_attempt_ids.extend(self._stops)
            self._stops.clear()
        if self._delivered:
            dispatch.delivered_attempt_ids.extend(self._delivered)
            self._delivered.clear()
        return response

    def receive(self, report: Report, now: int) -> Tidings | None:
        """Frees the slots of the attempts that have ended, and gives what must be stored."""
        self._stamp, self._read = report.stamp_us, report.starts_read
        self._heard_at = time.monotonic()
        self.draining |= report.draining
        self._unhurried = report.unhurried
        self._tell_of_commits()
        while self._unread and self._unread[0][0] <= self._read:
            self._unread.popleft()
        self.check_responsive()
        self.on_room()
        sequence = report.sequence
        if report.results or report.logs:
            self._reported = sequence
        elif not report.progress:
            return None
        tidings = Tidings(lambda: self._commit(sequence), report.ByteSize(), Timings(self.app))
        self._reader.read(report, tidings, now)
        if on_threads := len(self._on_threads):
            self._on_threads.difference_update([result.attempt_id for result in report.results])
            on_threads -= len(self._on_threads)
        if self._overbookable:
            self.overbooking.note(tidings.timings.durations, on_threads, self._heard_at)
        return tidings

    def left_cleanly(self) -> bool:
        """Whether it has drained: what is still in its name, it never read and will not start."""
        unread = self._given - self._read
        return self.draining and len(self._held) <= unread and self._committed >= self._reported

    def refuse(self, refusal: Exception) -> None:
        if not self.admitted.done():
            self.admitted.set_exception(refusal)

    def close(self) -> None:
        if not self.closed:
            self.closed = True
            if not self.admitted.done():
                self.admitted.set_result(None)
            self._news.ring()
            self.on_close(self)

    def _commit(self, sequence: int) -> None:
        self._committed = sequence
        self._tell_of_commits()

    def _tell_of_commits(self) -> None:
        if self._told < self._committed and not self._unhurried:
            self._news.ring()
