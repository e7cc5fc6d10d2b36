"""Read, pause, resume, trigger and backfill jobs, and preview schedules."""

from datetime import date, datetime, tzinfo

from tickwell.arguments import Arguments, encode_arguments
from tickwell.checks import (
    checked_count,
    checked_duration,
    checked_instant,
    checked_name,
    checked_text,
)
from tickwell.client.base import BaseClient
from tickwell.client.change import Change
from tickwell.client.job_results import Backfill, JobInfo, Preview, read_job
from tickwell.client.paging import all_items
from tickwell.client.plan import Plan
from tickwell.client.results import SubmittedRun, read_submitted
from tickwell.errors import InvalidInput
from tickwell.options.dates import bound_us, zone_or_utc
from tickwell.options.messages import write_calendar
from tickwell.options.parts import Calendar
from tickwell.v1 import scheduler_pb2 as api
from tickwell.values import limits
from tickwell.values.definitions import LATEST
from tickwell.values.durations import Duration
from tickwell.values.instants import from_us


def jobs(client: BaseClient) -> Plan[list[JobInfo]]:
    """The app's jobs, by name. A client with no app gets all that its token reaches."""
    return (yield from _listed(client, []))


def jobs_named(client: BaseClient, names: list[str]) -> Plan[list[JobInfo]]:
    """Those that have, or had, one of the names."""
    found: list[JobInfo] = []
    for start in range(0, len(names), limits.PAGE):
        found += yield from _listed(client, names[start : start + limits.PAGE])
    return found


def _listed(client: BaseClient, names: list[str]) -> Plan[list[JobInfo]]:
    request = api.ListJobsRequest(app=client.app or "", limit=limits.PAGE, names=names)
    return (
        yield from all_items(
            client, request, api.ListJobsResponse, lambda page: map(read_job, page.jobs)
        )
    )


def get_job(client: BaseClient, job: str) -> Plan[JobInfo]:
    """One job's schedule, policies and state."""
    request = api.GetJobRequest(app=client.required_app(), job=checked_name("job", job))
    response = yield from client.nodes.call(request, api.GetJobResponse)
    return read_job(response.job)


def pause(client: BaseClient, job: str, *, request_id: str | None = None) -> Plan[JobInfo]:
    """Stops a job's ticks and the start of its attempts. Its runs wait."""
    with Change(request_id) as request_id:
        request = api.PauseJobRequest(
            request_id=request_id, app=client.required_app(), job=checked_name("job", job)
        )
        response = yield from client.nodes.call(request, api.PauseJobResponse)
    return read_job(response.job)


def resume(client: BaseClient, job: str, *, request_id: str | None = None) -> Plan[JobInfo]:
    """Lets a paused job go on. Ticks from the time that it was paused are not made up."""
    with Change(request_id) as request_id:
        request = api.ResumeJobRequest(
            request_id=request_id, app=client.required_app(), job=checked_name("job", job)
        )
        response = yield from client.nodes.call(request, api.ResumeJobResponse)
    return read_job(response.job)


def trigger(
    client: BaseClient,
    job: str,
    arguments: Arguments | None = None,
    *,
    request_id: str | None = None,
) -> Plan[SubmittedRun]:
    """Makes one run of a job, due now, beside its schedule: by default with its own arguments."""
    with Change(request_id) as request_id:
        request = api.TriggerJobRequest(
            request_id=request_id,
            app=client.required_app(),
            job=checked_name("job", job),
            arguments_json=encode_arguments(arguments),
        )
        response = yield from client.nodes.call(request, api.TriggerJobResponse)
    return read_submitted(response.run, job, None)


def backfill(
    client: BaseClient,
    job: str,
    *,
    start: datetime | date | str,
    end: datetime | date | str | None = None,
    dry_run: bool = False,
    request_id: str | None = None,
) -> Plan[Backfill]:
    """Makes a run for each past tick from `start` through `end`, even one that has had a run.

    A date is that whole day, in the job's zone. With no `end`, the range goes up to now.
    """
    with Change(request_id) as request_id:
        found = yield from get_job(client, job)
        # A job with no ticks is for the node to refuse, which a missing zone must not forestall.
        zone = found.zone or ("" if found.cron or found.every else "UTC")
        request = api.BackfillJobRequest(
            request_id=request_id,
            app=client.required_app(),
            job=job,
            from_at_us=bound_us("start", start, zone),
            before_at_us=LATEST if end is None else bound_us("end", end, zone) + 1,
            dry_run=dry_run,
        )
        response = yield from client.nodes.call(request, api.BackfillJobResponse)
    runs = tuple(read_submitted(run, job, None) for run in response.runs)
    ticks = tuple(run.due_at.astimezone(zone_or_utc(zone)) for run in runs)
    return Backfill(ticks, () if dry_run else runs)


def preview(
    client: BaseClient,
    cron: str | None = None,
    *,
    every: Duration | None = None,
    zone: str | tzinfo | None = None,
    calendar: str | Calendar | None = None,
    after: datetime | None = None,
    count: int = 5,
) -> Plan[Preview]:
    """The next ticks of a cron, or of a fixed rate, strictly after `after` or now."""
    request = api.PreviewScheduleRequest(count=checked_count("count", count, 1, limits.PAGE))
    if (cron is None) == (every is None):
        raise InvalidInput("The schedule is needed once. Give cron or every.", field="cron")
    if every is None:
        request.schedule.cron = checked_text("cron", cron)
    else:
        request.schedule.every_us = checked_duration("every", every)
    if zone is not None:
        name = str(zone) if isinstance(zone, tzinfo) else zone
        request.schedule.zone = checked_text("zone", name)
    if calendar is not None:
        request.calendar.CopyFrom(write_calendar(calendar))
        request.app = client.app or ""
    if after is not None:
        request.after_at_us = checked_instant("after", after)
    response = yield from client.nodes.call(request, api.PreviewScheduleResponse)
    shown_in = zone_or_utc(response.zone)
    ticks = [from_us(tick).astimezone(shown_in) for tick in response.ticks_at_us]
    return Preview(ticks, response.words, response.zone or None)
