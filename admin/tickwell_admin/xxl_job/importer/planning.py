"""Makes the plan for XXL-JOB's database: an app for each group, and its jobs."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from tickwell.client import Client
from tickwell.errors import InvalidInput
from tickwell.v1 import types_pb2 as pb
from tickwell.values.text import quoted, suggestion
from tickwell_admin.importing.plan import Imported, Mark, Plan, PlannedJob, slug
from tickwell_admin.importing.recipients import read_addresses
from tickwell_admin.importing.report import Kind, Remark, Report
from tickwell_admin.xxl_job.importer.children import link_children
from tickwell_admin.xxl_job.importer.clock_changes import report_clock_changes
from tickwell_admin.xxl_job.importer.policies import set_policies
from tickwell_admin.xxl_job.importer.schedules import set_schedule
from tickwell_admin.xxl_job.importer.source import Glue, Group, Job, Source
from tickwell_admin.xxl_job.importer.work import set_work
from tickwell_admin.xxl_job.names import app_name_for

_MANUAL = 1

_NO_GROUP = Remark(Kind.NOT_IMPORTED, "These belong to a group that no longer exists.")
_NO_LOGS = Remark(Kind.LEFT_OUT, "Past runs, their logs and the groups' titles stay in XXL-JOB.")
_RENAMED = Remark(Kind.CHANGED, "An app cannot have these names. The bridge knows the new ones.")
_MERGED = Remark(Kind.CHANGED, "These groups share an app name, so they now share executors.")
_ADDRESSES = Remark(Kind.ADVICE, "These groups list their executors by hand. Give the bridge:")
_TOKENS = Remark(
    Kind.ADVICE, "The groups' tokens were not read. Give the bridge each: --app-token APP=TOKEN."
)
_STOPPED = Remark(
    Kind.ADVICE,
    "These are stopped in XXL-JOB, so `tickwell import resume` leaves them paused. While paused, "
    "a job does not run even when triggered.",
)


def plan_xxl_job(
    client: Client, source: Source, zone: str, only: Collection[str], report: Report
) -> Plan:
    name = f"xxl-job:{slug(source.database)}"
    apps = _apps(source.groups, only, report)
    groups = {group.id for group in source.groups}
    history: dict[int, list[Glue]] = defaultdict(list)
    for glue in source.history:
        history[glue.job_id].append(glue)

    planned = {}
    for job in source.jobs:
        if job.job_group in apps:
            each = _job(job, apps[job.job_group], name, zone, report)
            if set_work(each, job, history[job.id], source.since_3_2, report):
                planned[job] = each
        elif job.job_group not in groups and not only:
            report.add(_NO_GROUP, job.place, f"group {job.job_group}")
    jobs = link_children(planned, report)

    for each in jobs:
        if each.mark.stopped:
            report.add(_STOPPED, each.place)
    report_clock_changes(client, jobs, zone, report)
    report.add(_NO_LOGS)
    if source.has_group_tokens:
        report.add(_TOKENS)
    return Plan(name, list(dict.fromkeys(apps.values())), jobs, _match)


def _apps(groups: Sequence[Group], only: Collection[str], report: Report) -> dict[int, str]:
    names = {group.app_name for group in groups}
    for name in set(only) - names:
        raise InvalidInput(f"No group has the app name {quoted(name)}.{suggestion(name, names)}")
    apps, firsts = {}, dict[str, Group]()
    for group in groups:
        if only and group.app_name not in only:
            continue
        place, app = f"group {group.id}", app_name_for(group.app_name)
        apps[group.id] = app
        if app != group.app_name:
            report.add(_RENAMED, place, f"{quoted(group.app_name)} is {app}")
        if (first := firsts.setdefault(app, group)) != group:
            report.add(_MERGED, place, f"{app}, with group {first.id}")
        if group.address_type == _MANUAL:
            for address in group.address_list.replace(",", " ").split():
                report.add(_ADDRESSES, place, f"--executor {group.app_name}={address}")
    return apps


def _job(job: Job, app: str, source: str, zone: str, report: Report) -> PlannedJob:
    author = f" ({job.author})" if job.author else ""
    definition = pb.JobDefinition(description=job.job_desc + author)
    set_schedule(definition, job, zone, report)
    set_policies(definition, job, report)
    # A job with no schedule always shows as stopped, yet it can be run.
    stopped = not job.trigger_status and job.schedule_type != "NONE"
    return PlannedJob(
        job.place,
        app,
        f"{slug(job.job_desc) or slug(job.executor_handler) or 'job'}-{job.id}",
        Mark(source, str(job.id), stopped),
        definition,
        emails=read_addresses(job.alarm_email, job.place, report),
        runs_by_hand=True,
    )


def _match(
    planned: Sequence[PlannedJob], imported: Sequence[Imported]
) -> dict[PlannedJob, Imported]:
    by_id = {(each.mark.source, each.mark.id): each for each in imported}
    return {job: same for job in planned if (same := by_id.get((job.mark.source, job.mark.id)))}
