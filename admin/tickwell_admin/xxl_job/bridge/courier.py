"""Delivers memos, logs and results to the cluster, in batches of whatever is ready."""

import asyncio
from collections import deque

from tickwell.v1.executor_pb2 import DeliverRequest, DeliverResponse, Held, Report
from tickwell.values.limits import MIB
from tickwell_admin.xxl_job.bridge.cluster import CALL_TIMEOUT, Cluster

BATCH = 1000
BATCH_BYTES = 2 * MIB


class Courier:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._waiting: deque[tuple[Held, Report, asyncio.Future[bool]]] = deque()
        self._news = asyncio.Event()

    async def deliver(self, attempt: Held, report: Report) -> bool:
        """Returns once it is committed, and says whether the attempt is still running."""
        committed: asyncio.Future[bool] = asyncio.Future()
        self._waiting.append((attempt, report, committed))
        self._news.set()
        return await asyncio.shield(committed)

    async def run(self) -> None:
        while True:
            await self._news.wait()
            self._news.clear()
            while self._waiting:
                await self._deliver_some()

    async def _deliver_some(self) -> None:
        request, size = DeliverRequest(), 0
        answers: list[tuple[int, asyncio.Future[bool]]] = []
        while self._waiting and len(answers) < BATCH and size < BATCH_BYTES:
            attempt, report, committed = self._waiting.popleft()
            request.attempts.append(attempt)
            request.report.MergeFrom(report)
            answers.append((attempt.attempt_id, committed))
            size += report.ByteSize()
        metadata = self._cluster.metadata
        response: DeliverResponse = await self._cluster.call(
            lambda stub: stub.Deliver(request, metadata=metadata, timeout=CALL_TIMEOUT)
        )
        running = set(response.running_attempt_ids)
        for attempt_id, committed in answers:
            committed.set_result(attempt_id in running)
