"""Search for jobs, and tell how each is doing."""

from bisect import bisect_right
from collections.abc import Callable

from tickwell.v1 import insight_pb2 as insight
from tickwell.v1 import types_pb2 as pb
from tickwell_scheduler.api.call import Call
from tickwell_scheduler.api.checks import app_reach, job_cursor, page_size
from tickwell_scheduler.api.finding import find_job
from tickwell_scheduler.api.job_views import JobViews, hide_program
from tickwell_scheduler.api.run_views import ended_view
from tickwell_scheduler.insight.catalog import Entry
from tickwell_scheduler.insight.survey import OVERDUE_AFTER, earliest_by_job
from tickwell_scheduler.refusal import invalid
from tickwell_scheduler.store import activity, backlog, jobs
from tickwell_scheduler.store.activity import EndedRow
from tickwell_scheduler.store.backlog import Count
from tickwell_scheduler.store.jobs import JobRow
from tickwell_scheduler.store.tx import Tx

MOST_WORDS = 20
MOST_COUNTED = 20_000  # Waiting runs, for a whole page.
_CONDITIONS = set(insight.JobCondition.values()) - {insight.JOB_CONDITION_UNSPECIFIED}
_IN_THE_CATALOG: dict[int, Callable[[Entry], object]] = {
    insight.JOB_CONDITION_PAUSED: lambda job: job.paused,
    insight.JOB_CONDITION_NOT_PAUSED: lambda job: not job.paused,
    insight.JOB_CONDITION_SCHEDULED: lambda job: job.timing,
    insight.JOB_CONDITION_NOT_SCHEDULED: lambda job: not job.timing,
    insight.JOB_CONDITION_PROGRAM: lambda job: job.needs.program is not None,
}


async def search_jobs(call: Call, request: insight.SearchJobsRequest) -> insight.SearchJobsResponse:
    reach, after = app_reach(call.access, request.app), job_cursor(request.cursor)
    limit = page_size("limit", request.limit, default=50, most=200)
    recent = page_size("recent", request.recent, default=10, most=50)
    if unknown := set(request.conditions) - _CONDITIONS:
        raise invalid("conditions", f"{min(unknown)} is not the number of a job's condition.")
    words = set(request.text.casefold().replace("/", " ", 1).split())  # As in shop/backup.
    if len(words) > MOST_WORDS:
        raise invalid("text", f"text has {len(words):,} words. Give at most {MOST_WORDS}.")

    found = await call.node.survey.catalog.within(reach)
    for word in words:
        found = [job for job in found if word in job.text]
    for condition in sorted(set(request.conditions), key=lambda each: each not in _IN_THE_CATALOG):
        found = await _meeting(call, condition, found)
    start = bisect_right(found, after, key=lambda job: (job.app, job.name))
    page = found[start : start + limit]

    def read(tx: Tx) -> list[insight.JobSummary]:
        rows = jobs.by_id(tx, (job.id for job in page))
        return _summaries(tx, call, [rows[job.id] for job in page], recent)

    response = insight.SearchJobsResponse(
        jobs=await call.node.database.read(read), total=len(found)
    )
    for summary in response.jobs:
        hide_program(summary.job.definition)
        if summary.job.HasField("declared"):
            summary.job.declared.Clear()
    if start + limit < len(found):
        response.next_cursor = f"{page[-1].app}:{page[-1].name}"
    return response


async def _meeting(call: Call, condition: int, some: list[Entry]) -> list[Entry]:
    if condition in _IN_THE_CATALOG:
        return list(filter(_IN_THE_CATALOG[condition], some))
    survey = call.node.survey
    if condition == insight.JOB_CONDITION_FAILING:
        ids = await survey.failing([job.id for job in some])
    elif condition == insight.JOB_CONDITION_OVERDUE:
        ids = await survey.overdue([job.id for job in some])
    elif condition == insight.JOB_CONDITION_BROKEN:
        ids = await call.node.database.read(jobs.broken)
    else:
        apps = {job.app for job in some}
        ids = await call.node.database.read(lambda tx: survey.catalog.unoffered(tx, apps))
    return [job for job in some if job.id in ids]


async def get_job_summary(
    call: Call, request: insight.GetJobSummaryRequest
) -> insight.GetJobSummaryResponse:
    recent = page_size("recent", request.recent, default=50, most=200)

    def read(tx: Tx) -> insight.GetJobSummaryResponse:
        job = find_job(tx, call.access, "view", request.app, request.job)
        return insight.GetJobSummaryResponse(summary=_summaries(tx, call, [job], recent)[0])

    return await call.node.database.read(read)


def _summaries(tx: Tx, call: Call, page: list[JobRow], recent: int) -> list[insight.JobSummary]:
    if not page:
        return []
    ids, now, views = [job.id for job in page], call.node.clock.now(), JobViews(tx, call.access)
    ended = activity.recent(tx, ids, max(recent, activity.JUDGED_BY))
    backlogs = _backlogs(tx, ids, now)
    summaries = []
    for job in tx.paced(page):
        summary = insight.JobSummary(job=views.view(job), backlog=backlogs[job.id])
        summary.recent.extend(map(ended_view, ended[job.id][:recent]))
        summary.conditions.extend(_conditions(summary, ended[job.id], now))
        summaries.append(summary)
    return summaries


def _backlogs(tx: Tx, ids: list[int], now: int) -> dict[int, insight.Backlog]:
    firsts = backlog.firsts(tx, ids)
    first_ready = earliest_by_job(firsts)
    waiting = backlog.by_job(tx, list(firsts), backlog.EVER, MOST_COUNTED)
    due = backlog.by_job(tx, [lane for lane, at in firsts.items() if at <= now], now, MOST_COUNTED)
    running, successors = backlog.outside_lanes(tx)

    def view(job_id: int) -> insight.Backlog:
        its_due = due.get(job_id, Count())
        in_lanes = waiting.get(job_id, Count())
        if in_lanes.more:  # Fewer lanes shared the other count, so it may have gone further.
            in_lanes = Count(max(in_lanes.value, its_due.value), more=True)
        return insight.Backlog(
            waiting=pb.Count(**in_lanes.plus(Count(successors[job_id]))._asdict()),
            due=pb.Count(**its_due._asdict()),
            running=running[job_id],
            first_ready_at_us=first_ready.get(job_id, 0),
        )

    return {job_id: view(job_id) for job_id in ids}


def _conditions(
    summary: insight.JobSummary, ended: list[EndedRow], now: int
) -> list[insight.JobCondition.ValueType]:
    job, scheduled = summary.job, summary.job.definition.HasField("schedule")
    holds = {
        insight.JOB_CONDITION_PAUSED: job.paused,
        insight.JOB_CONDITION_NOT_PAUSED: not job.paused,
        insight.JOB_CONDITION_SCHEDULED: scheduled,
        insight.JOB_CONDITION_NOT_SCHEDULED: not scheduled,
        insight.JOB_CONDITION_NO_EXECUTOR: not job.offered,
        insight.JOB_CONDITION_FAILING: activity.is_failing(ended),
        insight.JOB_CONDITION_OVERDUE: 0 < summary.backlog.first_ready_at_us <= now - OVERDUE_AFTER,
        insight.JOB_CONDITION_BROKEN: bool(job.problem),
        insight.JOB_CONDITION_PROGRAM: job.definition.HasField("program"),
    }
    return [condition for condition, true in holds.items() if true]
