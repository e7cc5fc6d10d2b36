"""Read, pause, resume and trigger jobs, and preview schedules."""

from collections.abc import Callable

from tickwell.v1 import scheduler_pb2 as api
from tickwell.v1 import types_pb2 as pb
from tickwell.values.arguments import arguments_problem
from tickwell.values.names import name_problem
from tickwell_scheduler.api.call import Call
from tickwell_scheduler.api.checks import bad_cursor, check_name, page_size
from tickwell_scheduler.api.finding import check_job, find_job
from tickwell_scheduler.api.keys import Intake
from tickwell_scheduler.api.views import job_view
from tickwell_scheduler.jobs import changes
from tickwell_scheduler.jobs.definition import checked_schedule
from tickwell_scheduler.refusal import invalid, refuse_if
from tickwell_scheduler.store import cluster, jobs, members
from tickwell_scheduler.store.jobs import JobRow
from tickwell_scheduler.store.lanes import lane_of
from tickwell_scheduler.store.runs import NewRun
from tickwell_scheduler.store.tx import Tx

DEFAULT_PREVIEW = 5
_YEAR_9000 = 221_845_392_000_000_000


async def get_job(call: Call, request: api.GetJobRequest) -> api.GetJobResponse:
    def read(tx: Tx) -> api.GetJobResponse:
        job = find_job(tx, call.access, "view", request.app, request.job)
        return api.GetJobResponse(job=job_view(job, members.live_generations(tx)))

    return await call.node.database.read(read)


async def list_jobs(call: Call, request: api.ListJobsRequest) -> api.ListJobsResponse:
    if request.app:
        check_name("app", request.app)
    reach = call.access.reach("view", request.app)
    limit = page_size("limit", request.limit)
    app, _, name = request.cursor.partition(":")
    if request.cursor and (name_problem("app", app) or name_problem("job", name)):
        raise bad_cursor(request.cursor)

    def read(tx: Tx) -> tuple[list[JobRow], set[int]]:
        return jobs.page(tx, reach, (app, name), limit + 1), members.live_generations(tx)

    found, live = await call.node.database.read(read)
    page = found[:limit]
    return api.ListJobsResponse(
        jobs=[job_view(job, live) for job in page],
        next_cursor=f"{page[-1].app}:{page[-1].name}" if len(found) > limit else "",
    )


async def pause_job(call: Call, request: api.PauseJobRequest) -> api.PauseJobResponse:
    change = _job_change(call, request, changes.pause)
    return await call.once(
        request, request.app, api.PauseJobResponse, lambda tx: api.PauseJobResponse(job=change(tx))
    )


async def resume_job(call: Call, request: api.ResumeJobRequest) -> api.ResumeJobResponse:
    change = _job_change(call, request, lambda tx, job, now: changes.resume(tx, job, ids[0], now))
    ids = await call.node.ids.reserve(1)
    return await call.once(
        request,
        request.app,
        api.ResumeJobResponse,
        lambda tx: api.ResumeJobResponse(job=change(tx)),
    )


def _job_change(
    call: Call,
    request: api.PauseJobRequest | api.ResumeJobRequest,
    change: Callable[[Tx, JobRow, int], JobRow],
) -> Callable[[Tx], pb.Job]:
    check_job(call.access, "operate", request.app, request.job)

    def work(tx: Tx) -> pb.Job:
        cluster.lock_jobs(tx)
        job = find_job(tx, call.access, "operate", request.app, request.job)
        return job_view(change(tx, job, call.node.clock.now()), members.live_generations(tx))

    return work


async def trigger_job(call: Call, request: api.TriggerJobRequest) -> api.TriggerJobResponse:
    check_job(call.access, "submit", request.app, request.job)
    arguments = request.arguments_json or "{}"
    refuse_if("arguments", arguments_problem(arguments))
    (run_id,) = await call.node.ids.reserve(1)

    def trigger(tx: Tx) -> api.TriggerJobResponse:
        job = find_job(tx, call.access, "submit", request.app, request.job)
        now = call.node.clock.now()
        place = (lane_of(job.id), now, run_id, job.id, now, now)
        intake = Intake(tx, [], now)
        answer = intake.add(NewRun(*place, pb.ORIGIN_TRIGGER, arguments, len(arguments)))
        intake.write()
        return api.TriggerJobResponse(run=answer.message())

    return await call.once(request, request.app, api.TriggerJobResponse, trigger)


async def preview_schedule(
    call: Call, request: api.PreviewScheduleRequest
) -> api.PreviewScheduleResponse:
    count = page_size("count", request.count, DEFAULT_PREVIEW)
    after = request.after_at_us if request.HasField("after_at_us") else call.node.clock.now()
    if not 0 <= after < _YEAR_9000:
        raise invalid("after", "after is out of range. Give a time from 1970 to the year 9000.")
    schedule = checked_schedule(request.schedule, after)
    response = api.PreviewScheduleResponse(words=schedule.describe(), zone=schedule.zone)
    while len(response.ticks_at_us) < count and (tick := schedule.next_after(after)) is not None:
        response.ticks_at_us.append(after := tick)
    return response
