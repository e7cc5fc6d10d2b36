"""Keeps results and log chunks until the leader has committed them."""

import asyncio
from collections import deque
from collections.abc import Iterator

from tickwell.executor.attempt import Attempt
from tickwell.executor.endings import SUCCEEDED, Ending
from tickwell.v1.executor_pb2 import WorkRequest
from tickwell.values.limits import MIB

# A report may be 2 MiB, and the item that takes it past this size is much less than the rest.
FULL_BYTES = MIB
_BARE_ITEM_BYTES = 48


class _Batch:
    """One report. It is built in place, so that a result is copied only onto the wire."""

    __slots__ = ("add_result", "attempts", "request", "size")

    def __init__(self) -> None:
        self.request = WorkRequest()
        self.add_result = self.request.report.results.add
        self.attempts: list[Attempt] = []
        self.size = 0


class Reports:
    def __init__(self) -> None:
        # Set when there is a reason to send a report, even an empty one.
        self.wake = asyncio.Event()
        self._filling: _Batch | None = None
        self._unsent: deque[_Batch] = deque()
        self._sent: deque[_Batch] = deque()

    @property
    def empty(self) -> bool:
        return not (self._unsent or self._sent)

    def attempts(self) -> Iterator[Attempt]:
        """Those with a result that is not yet committed."""
        for batch in (*self._sent, *self._unsent):
            yield from batch.attempts

    def add_result(self, attempt: Attempt, ending: Ending, ended_at_us: int) -> None:
        batch = self._batch_with_room()
        batch.attempts.append(attempt)
        result = batch.add_result()
        result.attempt_id = attempt.start.attempt_id
        result.outcome = ending.outcome
        to_leader_clock_us = attempt.arrival.to_leader_clock_us
        result.started_at_us = (attempt.started_at_us or ended_at_us) + to_leader_clock_us
        result.ended_at_us = ended_at_us + to_leader_clock_us
        if ending is not SUCCEEDED:
            result.result_json = ending.result_json
            result.error = ending.error
            result.traceback = ending.traceback
            result.snooze_us = ending.snooze_us
            batch.size += result.ByteSize()

    def add_log(self, attempt: Attempt, position: int, text: str) -> None:
        batch = self._batch_with_room()
        chunk = batch.request.report.logs.add(
            run_id=attempt.id, attempt_id=attempt.start.attempt_id, position=position, text=text
        )
        batch.size += chunk.ByteSize()

    def next_report(self, sequence: int) -> WorkRequest:
        """The oldest of what is unsent, or else an empty report."""
        if self._unsent:
            batch = self._unsent.popleft()
            self._sent.append(batch)
            request = batch.request
            request.report.ClearField("progress")  # An earlier stream's.
        else:
            request = WorkRequest()
        if not self._unsent:
            self._filling = None
            self.wake.clear()
        request.report.sequence = sequence
        return request

    def forget_committed(self, sequence: int) -> None:
        while self._sent and self._sent[0].request.report.sequence <= sequence:
            self._sent.popleft()

    def rewind(self) -> None:
        """For a new stream: all that is not committed is to be sent again, in the same order."""
        self._unsent.extendleft(reversed(self._sent))
        self._sent.clear()
        self.wake.set()

    def _batch_with_room(self) -> _Batch:
        batch = self._filling
        if batch is None or batch.size > FULL_BYTES:
            batch = self._filling = _Batch()
            self._unsent.append(batch)
            self.wake.set()
        batch.size += _BARE_ITEM_BYTES
        return batch
