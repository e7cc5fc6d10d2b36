"""The calls with which the speakers of durable executors store things, and get them back."""

import asyncio

from tickwell.v1 import executor_pb2 as work
from tickwell_scheduler.api.grants import Access
from tickwell_scheduler.api.hello import MEMO_LENGTH
from tickwell_scheduler.jobs.checks import check_range
from tickwell_scheduler.leader.depot import Delivery
from tickwell_scheduler.leader.durable import memo_of
from tickwell_scheduler.leader.term import Term
from tickwell_scheduler.refusal import unavailable
from tickwell_scheduler.store import durable_attempts, jobs, members, search
from tickwell_scheduler.store.search import RunRow
from tickwell_scheduler.store.tx import Tx
lazy from tickwell_scheduler.node import Node

MOST_ATTEMPTS = 10_000
COMMIT_PATIENCE = 8.0  # Seconds.


async def deliver(
    node: Node, term: Term, access: Access, request: work.DeliverRequest
) -> work.DeliverResponse:
    check_range("attempts' number", len(request.attempts), 0, MOST_ATTEMPTS)
    for said in request.report.progress:
        check_range("memo's length", len(said.memo), 0, MEMO_LENGTH)
    run_ids = list({each.run_id for each in request.attempts})
    known = await node.database.read(lambda tx: _runs_and_apps(tx, run_ids))
    apps = {run_id: app for run_id, (_, app) in known.items()}
    for app in set(apps.values()):
        access.require("execute", app)
    held = {
        each.attempt_id: each.run_id
        for each in request.attempts
        if each.run_id in known and 0 < each.attempt_id <= known[each.run_id][0].attempt_id
    }
    try:
        async with asyncio.timeout(COMMIT_PATIENCE):
            running = await term.depot.deliver(Delivery(held, apps, request.report))
    except TimeoutError:
        raise unavailable("The delivery was not committed in time. Send it again.") from None
    return work.DeliverResponse(running_attempt_ids=running)


async def recall(
    node: Node, _term: Term, access: Access, request: work.RecallRequest
) -> work.RecallResponse:
    check_range("attempt_ids' number", len(request.attempt_ids), 0, MOST_ATTEMPTS)

    def read(tx: Tx) -> work.RecallResponse:
        response = work.RecallResponse(log_limit=node.settings.log_limit)
        ids = list(request.attempt_ids)
        # In both orders, since an attempt may be lost, or taken back, between two reads.
        looks = (
            (durable_attempts.running, durable_attempts.lost, durable_attempts.running)
            if ids
            else ()
        )
        found: dict[int, durable_attempts.Found] = {}
        for look in looks:
            if missing := [each for each in ids if each not in found]:
                found |= {each.attempt_id: each for each in look(tx, missing)}
        known = _runs_and_apps(tx, [each.run_id for each in found.values()])
        for run_id, attempt_id, executor in found.values():
            if run_id in known and access.allows("execute", app := known[run_id][1]):
                memo = memo_of(attempt_id, known[run_id][0].progress)
                kept = work.Kept(run_id=run_id, attempt_id=attempt_id, memo=memo)
                response.attempts.add(app=app, executor=executor, kept=kept)
        for row in members.live_executors(tx) if request.executors else ():
            if row.grace and not row.draining and access.allows("execute", row.app):
                response.executors.add(
                    app=row.app, name=row.name, memo=row.memo, connected=bool(row.connected)
                )
        return response

    if request.attempt_ids or request.executors:
        return await node.database.read(read)
    return work.RecallResponse(log_limit=node.settings.log_limit)


def _runs_and_apps(tx: Tx, run_ids: list[int]) -> dict[int, tuple[RunRow, str]]:
    known = search.by_id(tx, run_ids) if run_ids else {}
    job_rows = jobs.by_id(tx, {run.job_id for run in known.values()}) if known else {}
    return {run.id: (run, job_rows[run.job_id].app) for run in known.values()}
