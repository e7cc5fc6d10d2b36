"""Retries of ended runs. Each makes a new run, linked to the old."""

from collections import Counter
from dataclasses import replace

from tickwell.v1 import scheduler_pb2 as api
from tickwell.v1 import types_pb2 as pb
from tickwell_scheduler.api.audit import Change
from tickwell_scheduler.api.call import Call
from tickwell_scheduler.api.checks import run_cursor
from tickwell_scheduler.api.finding import check_selector, require_run, run_query
from tickwell_scheduler.jobs.definition import decode
from tickwell_scheduler.refusal import invalid, wrong_state
from tickwell_scheduler.runs.context import RunContext, context_of
from tickwell_scheduler.runs.intake import Answer, Intake
from tickwell_scheduler.store import history, jobs, listing, search
from tickwell_scheduler.store.jobs import JobRow
from tickwell_scheduler.store.lanes import lane_of
from tickwell_scheduler.store.new_runs import NewRun
from tickwell_scheduler.store.search import UNFINISHED, RunRow
from tickwell_scheduler.store.tx import Tx

PAGE = 200  # Their arguments pass through memory.


async def retry_run(call: Call, request: api.RetryRunRequest) -> api.RetryRunResponse:
    check_selector(call.access, "submit", request.run)
    ids = await call.node.ids.reserve(1)

    def retry(tx: Tx) -> api.RetryRunResponse:
        run, job = require_run(tx, call.access, "submit", request.run)
        if job.heir_id is not None:
            message = f"The job of run {run.id} has been deleted, or merged into another."
            raise wrong_state(message)
        run_id = run.whole_id or run.id
        if not (ended := search.lock_ended(tx, [run_id])):
            raise wrong_state(
                f"Run {run_id} has not ended. To start a waiting run now, reschedule it.",
            )
        (answer,) = _retry(tx, ended, ids, call.node.clock.now())
        after = {"job": job.name, "retried_as": answer.run_id}
        call.changed(Change(job.app, f"run:{run_id}", {"job": job.name}, after))
        return api.RetryRunResponse(run=answer.message(), job=job.name, key=ended[0].key or "")

    return await call.once(request, request.run.app, api.RetryRunResponse, retry)


async def retry_runs(call: Call, request: api.RetryRunsRequest) -> api.RetryRunsResponse:
    call.access.reach("submit", request.filter.app)
    states = frozenset(request.filter.states or [pb.RUN_STATE_FAILED])
    if states & UNFINISHED:
        raise invalid("states", "Only ended runs can be retried. Leave out waiting and running.")
    if request.filter.whole_id:
        raise invalid("whole_id", "Shards are retried through their whole. Retry that run.")
    before = run_cursor(request.cursor)
    ids = await call.node.ids.reserve(PAGE)

    def retry(tx: Tx) -> api.RetryRunsResponse:
        query = run_query(tx, call.access, "submit", request.filter)
        page = listing.page(tx, replace(query, states=states, not_retried=True), before, PAGE)
        ended = search.lock_ended(tx, [run.id for run in page.runs])
        their_jobs = _jobs_of(tx, ended)
        retired = {job.id for job in their_jobs.values() if job.heir_id is not None}
        newest_first = [r for r in reversed(ended) if not (r.retried_as or r.job_id in retired)]
        answers = _retry(tx, newest_first, ids, call.node.clock.now())
        pairs = zip(newest_first, answers, strict=True)
        counts = Counter(their_jobs[run.job_id] for run, answer in pairs if answer.created)
        call.changed(
            *(Change(j.app, f"job:{j.name}", after={"retried": counts[j]}) for j in counts)
        )
        return api.RetryRunsResponse(
            retried=sum(answer.created for answer in answers),
            next_cursor=str(page.before or ""),
        )

    return await call.once(request, request.filter.app, api.RetryRunsResponse, retry)


def _jobs_of(tx: Tx, some: list[RunRow]) -> dict[int, JobRow]:
    return jobs.by_id(tx, (run.job_id for run in some))


def _retry(tx: Tx, ended: list[RunRow], ids: range, now: int) -> list[Answer]:
    keys = ((run.job_id, run.key) for run in ended if run.key is not None)
    intake = Intake(tx, keys, now, ended_runs_hold_keys=False)
    their_jobs, answers = _jobs_of(tx, ended), []
    # The newest gets a key that several had, but the oldest gets the lowest id and starts first.
    for run, run_id in zip(ended, reversed(ids), strict=False):
        own = decode(their_jobs[run.job_id].definition).arguments_json
        arguments = (own if run.state == pb.RUN_STATE_SKIPPED else run.arguments) or "{}"
        results = context_of(run.context).parent_results
        context = RunContext(parent_results=results).encode() if results else None
        new = NewRun(
            lane=lane_of(run.job_id, run.priority),
            ready_at=now,
            id=run_id,
            job_id=run.job_id,
            created_at=now,
            due_at=run.due_at,  # A handler that works on "its" day must get the same one.
            origin=pb.ORIGIN_RETRY,
            arguments=arguments,
            size=len(arguments) + len(context or ""),
            priority=run.priority,
            key=run.key,
            retry_of=run.id,
            context=context,
        )
        answers.append(intake.add(new))
    intake.write()
    pairs = zip(ended, answers, strict=True)
    history.link_retries(tx, [(run.id, answer.run_id) for run, answer in pairs if answer.created])
    return answers
