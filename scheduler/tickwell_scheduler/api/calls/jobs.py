"""Read, pause, resume and delete jobs."""

from collections.abc import Callable
from itertools import product

from tickwell.v1 import scheduler_pb2 as api
from tickwell.v1 import types_pb2 as pb
from tickwell.values.limits import MIB, PAGE
from tickwell_scheduler.api.audit import job_change
from tickwell_scheduler.api.call import Call
from tickwell_scheduler.api.checks import app_reach, check_name, job_cursor, page_size
from tickwell_scheduler.api.finding import check_job, find_job
from tickwell_scheduler.api.job_views import JobViews, hide_program
from tickwell_scheduler.jobs import changes, retirement
from tickwell_scheduler.jobs.checks import check_range
from tickwell_scheduler.jobs.definition import decode
from tickwell_scheduler.refusal import wrong_state
from tickwell_scheduler.store import cluster, jobs, members, runs
from tickwell_scheduler.store.jobs import JobRow
from tickwell_scheduler.store.tx import Tx

PAGE_BYTES = 2 * MIB


async def get_job(call: Call, request: api.GetJobRequest) -> api.GetJobResponse:
    def read(tx: Tx) -> api.GetJobResponse:
        job = find_job(tx, call.access, "view", request.app, request.job)
        return api.GetJobResponse(job=JobViews(tx, call.access).view(job))

    return await call.node.database.read(read)


async def list_jobs(call: Call, request: api.ListJobsRequest) -> api.ListJobsResponse:
    reach = app_reach(call.access, request.app)
    limit, after = page_size("limit", request.limit), job_cursor(request.cursor)
    if names := list(request.names):
        check_name("app", request.app)
        check_range("names' number", len(names), 0, PAGE)
        for name in names:
            check_name("names", name)

    def read(tx: Tx) -> api.ListJobsResponse:
        views, response, size = JobViews(tx, call.access), api.ListJobsResponse(), 0
        ids = list(jobs.ids_by_name(tx, request.app, names).values()) if names else None
        for job in jobs.page(tx, reach, after, limit + 1, ids):
            if len(response.jobs) == limit or size > PAGE_BYTES:
                response.next_cursor = f"{response.jobs[-1].app}:{response.jobs[-1].name}"
                break
            response.jobs.append(views.settings(job) if request.settings_only else views.view(job))
            size += len(job.definition)
        return response

    return await call.node.database.read(read)


async def pause_job(call: Call, request: api.PauseJobRequest) -> api.PauseJobResponse:
    pause = _pausing(call, request, paused=True)
    return await call.once(
        request, request.app, api.PauseJobResponse, lambda tx: api.PauseJobResponse(job=pause(tx))
    )


async def resume_job(call: Call, request: api.ResumeJobRequest) -> api.ResumeJobResponse:
    resume = _pausing(call, request, paused=False)
    return await call.once(
        request,
        request.app,
        api.ResumeJobResponse,
        lambda tx: api.ResumeJobResponse(job=resume(tx)),
    )


def _pausing(
    call: Call, request: api.PauseJobRequest | api.ResumeJobRequest, *, paused: bool
) -> Callable[[Tx], pb.Job]:
    check_job(call.access, "operate", request.app, request.job)

    def work(tx: Tx) -> pb.Job:
        cluster.lock_jobs(tx)
        old = find_job(tx, call.access, "operate", request.app, request.job)
        (job,) = changes.save(tx, [(old, changes.with_pause(old, paused))], call.node.clock.now())
        call.changed(job_change(old, job))
        view = JobViews(tx, call.access).view(job)
        hide_program(view.definition)  # The answer is kept, and anyone may resend.
        return view

    return work


async def delete_job(call: Call, request: api.DeleteJobRequest) -> api.DeleteJobResponse:
    check_job(call.access, "operate", request.app, request.job)

    def delete(tx: Tx) -> api.DeleteJobResponse:
        cluster.lock_jobs(tx)
        job = find_job(tx, call.access, "operate", request.app, request.job)
        if decode(job.definition).HasField("program"):
            call.access.require("admin", job.app)
        if obstacle := _obstacle_to_deleting(tx, job, force=request.force):
            raise wrong_state(f"Job {job.name!r} {obstacle}")
        retirement.retire(tx, job, retirement.NOBODY, call.node.clock.now())
        call.changed(job_change(job, None))
        return api.DeleteJobResponse()

    return await call.once(request, request.app, api.DeleteJobResponse, delete)


def _obstacle_to_deleting(tx: Tx, job: JobRow, *, force: bool) -> str | None:
    if job.generation in members.live_generations(tx):
        return "is declared by a live executor. Remove it from the code first, or pause it."
    for kind, name in product(("after", "handler"), job.names):
        for other in jobs.mentioning(tx, job.app, kind, name):
            if other.id != job.id:
                return f"is named by the job {other.name!r}. Change or delete that first."
    for name in job.names:
        for other in jobs.mentioning(tx, None, "after", f"{job.app}/{name}"):
            return f"is followed by a job of the app {other.app!r}. Change or delete that first."
    if not force and runs.any_unfinished(tx, job.id):
        return "has unfinished runs. Delete it with force to cancel those that wait."
    return None
