"""Cancel and reschedule."""

from tickwell.v1 import scheduler_pb2 as api
from tickwell_scheduler.api.audit import Change, is_audited
from tickwell_scheduler.api.call import Call
from tickwell_scheduler.api.canceller import KeyCancel
from tickwell_scheduler.api.finding import check_selector, find_job, find_run
from tickwell_scheduler.api.grants import Access
from tickwell_scheduler.api.locked_runs import cancel_locked, moved, new_time
from tickwell_scheduler.store import jobs, runs, search
from tickwell_scheduler.store.runs import LiveRun
from tickwell_scheduler.store.tx import Tx

_Fields = dict[str, object]


async def cancel_run(call: Call, request: api.CancelRunRequest) -> api.CancelRunResponse:
    check_selector(call.access, "submit", request.run)
    if request.run.key and request.request_id and not is_audited(call.access, request):
        request_id, fingerprint = call.identify(request, request.run.app)
        shared = KeyCancel(request.run, request_id.receipt_id, fingerprint)
        if await call.node.canceller.try_cancel(shared):
            return api.CancelRunResponse(effect=api.EFFECT_CANCELLED)

    def cancel(tx: Tx) -> api.CancelRunResponse:
        live, otherwise = _lock(tx, call.access, request)
        if is_audited(call.access, request):
            how = "killed" if request.kill else "cancelled"
            _note(call, tx, [(run, {}, {"cancel": how}) for run in live])
        if cancel_locked(tx, call, live, kill=request.kill):
            return api.CancelRunResponse(effect=api.EFFECT_ALREADY_STARTED)
        return api.CancelRunResponse(effect=api.EFFECT_CANCELLED if live else otherwise)

    return await call.once(request, request.run.app, api.CancelRunResponse, cancel)


async def reschedule_run(
    call: Call, request: api.RescheduleRunRequest
) -> api.RescheduleRunResponse:
    check_selector(call.access, "submit", request.run)
    when = new_time(request, call.node.clock.now())

    def reschedule(tx: Tx) -> api.RescheduleRunResponse:
        live, otherwise = _lock(tx, call.access, request)
        if not live or live[-1].running:
            call.changed()
            effect = api.EFFECT_ALREADY_STARTED if live else otherwise
            return api.RescheduleRunResponse(effect=effect)
        runs.save(tx, [moved(run := live[-1], when)])
        if is_audited(call.access, request):
            _note(call, tx, [(run, {"start_at_us": run.ready_at}, {"start_at_us": when})])
        return api.RescheduleRunResponse(effect=api.EFFECT_RESCHEDULED)

    return await call.once(request, request.run.app, api.RescheduleRunResponse, reschedule)


def _note(call: Call, tx: Tx, changes: list[tuple[LiveRun, _Fields, _Fields]]) -> None:
    call.changed()
    their_jobs = jobs.by_id(tx, {run.job_id for run, _, _ in changes})
    for run, before, after in changes:
        job = their_jobs[run.job_id]
        same = {"job": job.name, "key": run.key, "state": "running" if run.running else "waiting"}
        call.changed(Change(job.app, f"run:{run.id}", same | before, same | after))


def _lock(
    tx: Tx, access: Access, request: api.CancelRunRequest | api.RescheduleRunRequest
) -> tuple[list[LiveRun], api.Effect.ValueType]:
    """The unfinished runs that are named, a successor last; and what to say if there are none."""
    selector = request.run
    if selector.key:
        if request.accept_undeclared and not jobs.ids_by_name(tx, selector.app, [selector.job]):
            return [], api.EFFECT_NOT_FOUND
        job = find_job(tx, access, "submit", selector.app, selector.job)
        live = runs.lock_all_keys(tx, job.id, [selector.key])
        exists = bool(live) or search.last_ended_with_key(tx, job.id, selector.key) is not None
    else:
        exists = find_run(tx, access, "submit", selector) is not None
        live = list(runs.lock(tx, [selector.id] if exists else []).values())
    return live, api.EFFECT_ALREADY_ENDED if exists else api.EFFECT_NOT_FOUND
