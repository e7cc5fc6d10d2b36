"""One attempt, while an executor holds it."""

from asyncio import TimerHandle, get_running_loop
from collections.abc import Callable
from time import monotonic_ns

from tickwell.context import CurrentRun
from tickwell.executor.endings import Ending, timed_out
from tickwell.v1.executor_pb2 import Dispatch, Start
from tickwell.values.instants import SECOND
lazy from tickwell.executor.attempt_log import AttemptLog
lazy from tickwell.executor.logs import Logs

STALE_AFTER_US = 5 * SECOND


class Arrival:
    """What the starts of one dispatch have in common. Its times are monotonic."""

    __slots__ = ("logs", "programs", "read_at_us", "stale_at_us", "to_leader_clock_us")

    def __init__(self, dispatch: Dispatch, read_at_us: int, logs: Logs) -> None:
        self.read_at_us = read_at_us
        self.stale_at_us = dispatch.stamp_us + STALE_AFTER_US
        self.to_leader_clock_us = dispatch.sent_at_us - self.read_at_us
        self.logs = logs
        self.programs = dict(dispatch.programs) if dispatch.programs else {}


class Attempt(CurrentRun):
    """Also what `current_run()` gives, so `id` is the run's. Its times are monotonic."""

    __slots__ = (
        "arrival",
        "ended",
        "halt",
        "has_slot",
        "log",
        "order",
        "start_at_us",
        "started_at_us",
        "stopped_as",
        "timeout",
    )

    def __init__(self, start: Start, arrival: Arrival) -> None:
        self.start = start
        self.latest_progress = None
        self.arrival = arrival
        self.start_at_us = arrival.read_at_us + start.start_in_us
        self.order = self.start_at_us + arrival.to_leader_clock_us
        self.started_at_us = 0
        self.ended = self.has_slot = False
        self.log: AttemptLog | None = None
        self.timeout: TimerHandle | None = None
        # Cancels its task, interrupts its thread, or has its process or call stopped.
        self.halt: Callable[[], object] | None = None
        # How it is to be reported, once the executor has decided to stop it.
        self.stopped_as: Ending | None = None

    def begin(self) -> bool:
        """Marks it as started, unless it must be handed back.

        Call it last thing before the handler: the process may have been frozen, or the loop
        blocked, for long enough that the leader has given the run to another executor.
        """
        # This writes and then reads, and so does `stop`. On two threads, one sees the other.
        self.started_at_us = monotonic_ns() // 1000
        return self.stopped_as is None and self.started_at_us <= self.arrival.stale_at_us

    def start_timeout(self) -> None:
        """Call it on the executor's loop."""
        if timeout_us := self.start.timeout_us:
            self.timeout = get_running_loop().call_later(timeout_us / SECOND, self._time_out)

    def write_log(self, text: str) -> None:
        self.arrival.logs.write(self, text)

    def stop(self, ending: Ending) -> None:
        """Asks the handler to stop. The attempt keeps its slot until the handler has."""
        if self.stopped_as is None:
            self.stopped_as = ending
        if self.halt is not None and self.started_at_us:
            self.halt()

    def _time_out(self) -> None:
        self.stop(timed_out(self.start.timeout_us))
