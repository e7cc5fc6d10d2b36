"""One stream to one node, from the hello to its end."""

import asyncio
import itertools
from collections.abc import Callable, Iterable
from contextlib import suppress
from time import monotonic
from typing import NoReturn

import grpc

from tickwell.errors import Unavailable
from tickwell.executor.progress import ProgressTeller
from tickwell.executor.reports import Reports
from tickwell.executor.runner import Runner
from tickwell.executor.transit import Transit
from tickwell.v1.executor_pb2 import Hello, Report, Welcome, WorkRequest, WorkResponse
from tickwell.values.instants import monotonic_us

# The leader keeps in touch every second. Answering that spares both ends a wake-up, so the stream's
# own timer is a little slower.
ANSWER_AFTER_SECONDS = 0.5
HEARTBEAT_SECONDS = 1.3
PROGRESS_SECONDS = 0.9
# Pings are answered for a leader that has stalled, or is frozen behind a proxy, so its own messages
# are watched too. Its successor waits only 10 s for this executor.
SILENCE_SECONDS = 4
# The last of those is counted in looks, so that time with the loop blocked is not silence.
LOOK_AFTER_SECONDS = SILENCE_SECONDS - 1
LOOKS = 5
# While many attempts are about to start, a report waits this long for their results. A commit for
# every few would take the processor from those starts.
GATHER_SECONDS = 0.01


class Stream:
    """Its methods raise `grpc.RpcError` or `Unavailable` when the stream breaks."""

    def __init__(
        self,
        call: grpc.aio.StreamStreamCall[WorkRequest, WorkResponse],
        runner: Runner,
        reports: Reports,
        on_nodes: Callable[[Iterable[str]], None],
    ) -> None:
        self._on_nodes = on_nodes
        self._call = call
        self._runner = runner
        self._reports = reports
        self._progress = ProgressTeller()
        self._transit = Transit()
        self._starts_read = 0
        self._heard_at = self._reported_at = self._progress_at = monotonic()
        self._closed = False

    async def greet(self, introduction: Hello) -> Welcome:
        """Says what the executor holds, and stops whatever the leader has killed or superseded."""
        request = WorkRequest(hello=introduction)
        for attempt in itertools.chain(self._runner.attempts, self._reports.attempts()):
            request.hello.held.add(run_id=attempt.id, attempt_id=attempt.start.attempt_id)
        request.hello.stamp_us = monotonic_us()
        request.hello.draining = self._runner.draining
        # The node keeps in touch while a large hello travels, and while it admits others first.
        writing = asyncio.create_task(self._write(request), name="tickwell-hello")
        try:
            while not (response := await self._read_in_time()).HasField("welcome"):
                pass
            await writing
        finally:
            writing.cancel()
        self._runner.logs.limit = response.welcome.log_limit
        self._runner.kill(set(response.welcome.stop_attempt_ids))
        return response.welcome

    async def work(self) -> None:
        """Returns when the executor has drained and the leader has closed its side too."""
        self._reports.rewind()
        self._heard_at = monotonic()
        reading = asyncio.create_task(self._read_dispatches(), name="tickwell-read")
        duties = [
            reading,
            asyncio.create_task(self._send_reports(), name="tickwell-report"),
            asyncio.create_task(self._watch_leader(), name="tickwell-watch"),
        ]
        try:
            done, _ = await asyncio.wait(duties, return_when=asyncio.FIRST_COMPLETED)
            (reading if reading in done else done.pop()).result()
        finally:
            # Nothing may be read from this stream once the next one has listed what is held.
            for duty in duties:
                duty.cancel()
            await asyncio.gather(*duties, return_exceptions=True)

    async def _read_in_time(self) -> WorkResponse:
        try:
            async with asyncio.timeout(SILENCE_SECONDS):
                response = await self._call.read()
        except TimeoutError:
            raise Unavailable(f"it was silent for {SILENCE_SECONDS} s") from None
        if not isinstance(response, WorkResponse):
            raise Unavailable("it closed the stream")
        return response

    async def _read_dispatches(self) -> None:
        while isinstance(response := await self._call.read(), WorkResponse):
            dispatch, read_at_us = response.dispatch, monotonic_us()
            if sent_us := dispatch.monotonic_us:
                read_at_us -= self._transit.delay_us(sent_us, read_at_us)
            self._heard_at = monotonic()
            if dispatch.nodes:
                self._on_nodes(dispatch.nodes)
            if dispatch.starts and not self._closed:  # After that, the leader hands them back.
                self._starts_read += len(dispatch.starts)
                self._runner.accept(dispatch, read_at_us)
                self._reports.wake.set()
            if dispatch.stop_attempt_ids:
                self._runner.kill(set(dispatch.stop_attempt_ids))
            self._reports.forget_committed(dispatch.committed)
            if self._runner.settled or self._heard_at > self._reported_at + ANSWER_AFTER_SECONDS:
                self._reports.wake.set()
        if not self._closed:
            raise Unavailable("it closed the stream")

    async def _send_reports(self) -> None:
        # Reports batch by themselves: each takes all that became ready during the last write.
        for sequence in itertools.count(1):
            await self._wait_for_news()
            if self._runner.has_many_ahead:
                await asyncio.sleep(GATHER_SECONDS)
            request = self._reports.next_report(sequence)
            request.report.stamp_us = monotonic_us()
            request.report.starts_read = self._starts_read
            request.report.draining = self._runner.draining
            request.report.unhurried = not self._runner.draining
            self._reported_at = monotonic()
            self._tell_progress(request.report)
            self._closed = self._runner.settled
            if not await self._write(request) or self._closed:
                break
        await self._call.done_writing()
        await asyncio.Future()  # How the stream ended is for the reader to tell.

    async def _wait_for_news(self) -> None:
        wake = self._reports.wake
        heartbeat = asyncio.get_running_loop().call_later(HEARTBEAT_SECONDS, wake.set)
        try:
            await wake.wait()
        finally:
            heartbeat.cancel()

    def _tell_progress(self, report: Report) -> None:
        if self._reported_at > self._progress_at + PROGRESS_SECONDS:
            self._progress_at = self._reported_at
            self._progress.look_at(self._runner.attempts)
        if self._progress.news:
            self._progress.tell(report)
            if self._progress.news:
                self._reports.wake.set()

    async def _write(self, request: WorkRequest) -> bool:
        """False if the stream has ended. Only a read gives the true reason."""
        with suppress(grpc.RpcError, asyncio.InvalidStateError):
            await self._call.write(request)
            return True
        return False

    async def _watch_leader(self) -> NoReturn:
        while True:
            heard_at = self._heard_at
            await asyncio.sleep(heard_at + LOOK_AFTER_SECONDS - monotonic())
            for _ in range(LOOKS):
                if self._heard_at == heard_at:
                    await asyncio.sleep(1 / LOOKS)
            if self._heard_at == heard_at:
                raise Unavailable(f"it was silent for {SILENCE_SECONDS} s")
