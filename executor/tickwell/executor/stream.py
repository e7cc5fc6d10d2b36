"""One stream to one node, from the hello to its end."""

import asyncio
import itertools
import math
from collections.abc import Callable, Iterable
from contextlib import suppress

import grpc

from tickwell.errors import Unavailable
from tickwell.executor.progress import ProgressTeller
from tickwell.executor.reports import Reports
from tickwell.executor.runner import Runner
from tickwell.v1.executor_pb2 import Hello, Welcome, WorkRequest, WorkResponse
from tickwell.values.instants import monotonic_us

HEARTBEAT_SECONDS = 0.9
# Pings are answered for a leader that has stalled, or is frozen behind a proxy, so its own messages
# are watched too. Its successor waits only 10 s for this executor.
SILENCE_SECONDS = 4
SILENT_BEATS = math.ceil(SILENCE_SECONDS / HEARTBEAT_SECONDS)
# While many attempts are about to start, a report waits this long for their results. A commit for
# every few would take the processor from those starts.
GATHER_SECONDS = 0.01


class Stream:
    """Its methods raise `grpc.RpcError` or `Unavailable` when the stream breaks."""

    def __init__(
        self,
        call: "grpc.aio.StreamStreamCall[WorkRequest, WorkResponse]",
        runner: Runner,
        reports: Reports,
        on_nodes: Callable[[Iterable[str]], None],
    ) -> None:
        self._on_nodes = on_nodes
        self._call = call
        self._runner = runner
        self._reports = reports
        self._progress = ProgressTeller()
        self._starts_read = 0
        self._silent_beats = 0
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
        reading = asyncio.create_task(self._read_dispatches(), name="tickwell-read")
        duties = [
            reading,
            asyncio.create_task(self._send_reports(), name="tickwell-report"),
            asyncio.create_task(self._beat(), name="tickwell-heartbeat"),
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
            dispatch = response.dispatch
            self._silent_beats = 0
            if dispatch.nodes:
                self._on_nodes(dispatch.nodes)
            if dispatch.starts and not self._closed:  # After that, the leader hands them back.
                self._starts_read += len(dispatch.starts)
                self._runner.accept(dispatch)
                self._reports.wake.set()
            if dispatch.stop_attempt_ids:
                self._runner.kill(set(dispatch.stop_attempt_ids))
            self._reports.forget_committed(dispatch.committed)
            if self._runner.settled:
                self._reports.wake.set()
        if not self._closed:
            raise Unavailable("it closed the stream")

    async def _send_reports(self) -> None:
        # Reports batch by themselves: each takes all that became ready during the last write.
        for sequence in itertools.count(1):
            await self._reports.wake.wait()
            if self._runner.has_many_ahead:
                await asyncio.sleep(GATHER_SECONDS)
            request = self._reports.next_report(sequence)
            request.report.stamp_us = monotonic_us()
            request.report.starts_read = self._starts_read
            request.report.draining = self._runner.draining
            if self._progress.news:
                self._progress.tell(request.report)
                if self._progress.news:
                    self._reports.wake.set()
            self._closed = self._runner.settled
            if not await self._write(request) or self._closed:
                break
        await self._call.done_writing()
        await asyncio.Future()  # How the stream ended is for the reader to tell.

    async def _write(self, request: WorkRequest) -> bool:
        """False if the stream has ended. Only a read gives the true reason."""
        with suppress(grpc.RpcError, asyncio.InvalidStateError):
            await self._call.write(request)
            return True
        return False

    async def _beat(self) -> None:
        # Beats are counted, not seconds, so that time with the loop blocked is not silence.
        while self._silent_beats < SILENT_BEATS:
            await asyncio.sleep(HEARTBEAT_SECONDS)
            self._silent_beats += 1
            self._progress.look_at(self._runner.attempts)
            self._reports.wake.set()
        raise Unavailable(f"it was silent for {SILENCE_SECONDS} s")
