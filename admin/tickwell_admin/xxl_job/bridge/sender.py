"""Sends an attempt to its executor, at most once."""

import asyncio
import logging
from collections import Counter
from itertools import islice

from tickwell.v1 import types_pb2 as pb
from tickwell.v1.executor_pb2 import Result, Start
from tickwell.values.instants import SECOND
from tickwell_admin.xxl_job.bridge import outcomes
from tickwell_admin.xxl_job.bridge.attempt import Attempt
from tickwell_admin.xxl_job.bridge.context import Context
from tickwell_admin.xxl_job.bridge.memos import Ticket
from tickwell_admin.xxl_job.bridge.messages import SUCCESS
from tickwell_admin.xxl_job.bridge.orders import job_ids, order_for
from tickwell_admin.xxl_job.bridge.probe import Probe
from tickwell_admin.xxl_job.bridge.remote import NoAnswer, NotSent
from tickwell_admin.xxl_job.names import STOCK_HANDLERS

log = logging.getLogger("tickwell.xxl_bridge")

# A ticket that took longer to commit is written again, since the timeout counts from it.
TICKET_FRESH_FOR = 2 * SECOND
REST_SECONDS = 60.0  # For a job id to which a call may still be on its way.
_IDS_TO_TRY = 200


class JobIds:
    """The job ids that are in use on one executor."""

    def __init__(self) -> None:
        self._users: Counter[int] = Counter()

    def __contains__(self, job_id: int) -> bool:
        return job_id in self._users

    def take(self, job_id: int) -> None:
        self._users[job_id] += 1

    def release(self, job_id: int, *, at_once: bool = True) -> None:
        if not at_once:
            asyncio.get_running_loop().call_later(REST_SECONDS, self.release, job_id)
        elif self._users[job_id] > 1:
            self._users[job_id] -= 1
        else:
            del self._users[job_id]


class Sender:
    def __init__(self, context: Context, probe: Probe, in_use: JobIds) -> None:
        self._context, self._probe, self._in_use = context, probe, in_use
        self._remote = probe.remote

    async def send(
        self, attempt: Attempt, start: Start, handler: str, script: pb.Script | None
    ) -> None:
        """Ends the attempt unless it may be running. If it has a ticket, its job id is taken."""
        if not attempt.is_over and (result := await self._send(attempt, start, handler, script)):
            attempt.end(result)

    async def _send(
        self, attempt: Attempt, start: Start, handler: str, script: pb.Script | None
    ) -> Result | None:
        context, remote = self._context, self._remote
        if handler in STOCK_HANDLERS and not context.settings.allow_stock_handlers:
            return outcomes.failed(
                f"{handler} does whatever a run's arguments say. To allow that, start the bridge "
                "with --allow-stock-handlers."
            )
        if context.stopping or not self._probe.takes_work:
            return outcomes.handed_back()
        try:
            job_id = await self._free_job_id(start.job)
        except NoAnswer as error:
            self._probe.failed(error)
            return outcomes.handed_back()
        if job_id is None:
            return outcomes.failed("The executor says that it is busy with every job.")
        if attempt.is_over:
            self._in_use.release(job_id)
            return None

        while True:
            now = context.cluster.now()
            ticket = Ticket(remote.target, remote.kind, job_id, handler, now, start.timeout_us)
            if not await attempt.note(ticket) or attempt.must_stop:
                return outcomes.handed_back()
            if context.cluster.now() - now < TICKET_FRESH_FOR:
                break
        try:
            reply = await remote.run(order_for(start, script, ticket))
        except NotSent as error:
            self._probe.failed(error)
            return outcomes.handed_back()
        except NoAnswer as error:
            log.warning("%s may have started run %d: %s.", ticket.target.url, start.run_id, error)
            return None
        if reply.code != SUCCESS:
            return outcomes.failed(f"The executor refused the run: {reply.message}")
        return None

    async def _free_job_id(self, job: str) -> int | None:
        """It asks, since an attempt that was given up for lost may still be running under one."""
        free = (job_id for job_id in job_ids(job) if job_id not in self._in_use)
        for job_id in islice(free, _IDS_TO_TRY):
            self._in_use.take(job_id)
            busy = True
            try:
                if not (busy := await self._remote.is_busy(job_id)):
                    return job_id
            finally:
                if busy:
                    self._in_use.release(job_id)
        return None
