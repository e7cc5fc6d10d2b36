"""Cancel and reschedule many runs: those that match a filter, or that have one of some keys."""

from collections import Counter, defaultdict
from dataclasses import replace

from tickwell.v1 import scheduler_pb2 as api
from tickwell.v1.types_pb2 import RUN_STATE_WAITING
from tickwell.values import limits
from tickwell.values.names import key_problem
from tickwell_scheduler.api.audit import Change, fields_of
from tickwell_scheduler.api.call import Call
from tickwell_scheduler.api.checks import run_cursor
from tickwell_scheduler.api.finding import check_job, find_job, run_query
from tickwell_scheduler.api.locked_runs import cancel_locked, moved, new_time, would_expire
from tickwell_scheduler.refusal import invalid
from tickwell_scheduler.store import jobs, listing, runs, search
from tickwell_scheduler.store.runs import LiveRun
from tickwell_scheduler.store.search import UNFINISHED
from tickwell_scheduler.store.tx import Tx

PAGE = 1000
_WAITING = frozenset({RUN_STATE_WAITING})


async def cancel_runs(call: Call, request: api.CancelRunsRequest) -> api.CancelRunsResponse:
    call.access.reach("submit", request.filter.app)
    states = frozenset(request.filter.states) or _WAITING
    if not states <= UNFINISHED:
        raise invalid("states", "Only waiting and running runs can be cancelled. Leave out others.")

    def cancel(tx: Tx) -> api.CancelRunsResponse:
        live, cursor = _lock_page(tx, call, request, states)
        started = len(cancel_locked(tx, call, live, kill=request.kill))
        _note(call, tx, request, live)
        return api.CancelRunsResponse(
            cancelled=len(live) - started, already_started=started, next_cursor=cursor
        )

    return await call.once(request, request.filter.app, api.CancelRunsResponse, cancel)


async def reschedule_runs(
    call: Call, request: api.RescheduleRunsRequest
) -> api.RescheduleRunsResponse:
    call.access.reach("submit", request.filter.app)
    if request.filter.states and RUN_STATE_WAITING not in request.filter.states:
        raise invalid("states", "Only waiting runs can be rescheduled. Leave out the states.")
    when = new_time(request, call.node.clock.now())

    def reschedule(tx: Tx) -> api.RescheduleRunsResponse:
        live, cursor = _lock_page(tx, call, request, _WAITING)
        waiting = [run for run in live if not run.running]
        changed = [moved(run, when) for run in waiting if not would_expire(run, when)]
        runs.save(tx, changed)
        _note(call, tx, request, changed)
        return api.RescheduleRunsResponse(
            rescheduled=len(changed), would_expire=len(waiting) - len(changed), next_cursor=cursor
        )

    return await call.once(request, request.filter.app, api.RescheduleRunsResponse, reschedule)


def _note(
    call: Call,
    tx: Tx,
    request: api.CancelRunsRequest | api.RescheduleRunsRequest,
    changed: list[LiveRun],
) -> None:
    """One audit entry for each job, so that an app sees what a wider filter did to it."""
    asked = fields_of(request)
    after = {name: value for name, value in asked.items() if name not in ("request_id", "cursor")}
    counts = Counter(run.job_id for run in changed)
    call.changed()
    for job in jobs.by_id(tx, counts).values():
        call.changed(Change(job.app, f"job:{job.name}", after=after | {"runs": counts[job.id]}))


def _lock_page(
    tx: Tx,
    call: Call,
    request: api.CancelRunsRequest | api.RescheduleRunsRequest,
    states: frozenset[int],
) -> tuple[list[LiveRun], str]:
    query = replace(run_query(tx, call.access, "submit", request.filter), states=states)
    page = listing.page(tx, query, run_cursor(request.cursor), PAGE)
    return list(runs.lock(tx, [run.id for run in page.runs]).values()), str(page.before or "")


async def cancel_keys(call: Call, request: api.CancelKeysRequest) -> api.CancelKeysResponse:
    check_job(call.access, "submit", request.app, request.job)
    if len(keys := list(request.keys)) > limits.PAGE:
        raise invalid("keys", f"There are {len(keys):,} keys. Send {limits.PAGE:,} at a time.")
    for index, key in enumerate(keys):
        if problem := key_problem(key):
            raise invalid("key", problem).at(index)

    def cancel(tx: Tx) -> api.CancelKeysResponse:
        if request.accept_undeclared and not jobs.ids_by_name(tx, request.app, [request.job]):
            return api.CancelKeysResponse(effects=[api.EFFECT_NOT_FOUND] * len(keys))
        job = find_job(tx, call.access, "submit", request.app, request.job)
        live = runs.lock_all_keys(tx, job.id, sorted(set(keys)))
        ended = search.ended_keys(tx, job.id, list(set(keys) - {run.key or "" for run in live}))
        effects: dict[str | None, api.Effect.ValueType] = defaultdict(lambda: api.EFFECT_NOT_FOUND)
        effects.update((key, api.EFFECT_ALREADY_ENDED) for key in ended)
        effects.update((run.key, api.EFFECT_CANCELLED) for run in live)
        started = cancel_locked(tx, call, live, kill=request.kill)
        effects.update((run.key, api.EFFECT_ALREADY_STARTED) for run in started)
        return api.CancelKeysResponse(effects=[effects[key] for key in keys])

    return await call.once(request, request.app, api.CancelKeysResponse, cancel)
