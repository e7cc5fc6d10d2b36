"""Makes the plan for XXL-JOB's database: an app for each group, and its jobs."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from tickwell.client import Client
from tickwell.v1 import types_pb2 as pb
from tickwell_admin.importing.plan import Imported, Mark, Plan, PlannedJob, slug
from tickwell_admin.importing.recipients import read_addresses
from tickwell_admin.importing.report import Kind, Remark, Report
from tickwell_admin.xxl_job.importer.children import link_children
from tickwell_admin.xxl_job.importer.clock_changes import report_clock_changes
from tickwell_admin.xxl_job.importer.groups import chosen_apps
from tickwell_admin.xxl_job.importer.policies import set_policies
from tickwell_admin.xxl_job.importer.schedules import set_schedule
from tickwell_admin.xxl_job.importer.source import Glue, Job, Source
from tickwell_admin.xxl_job.importer.work import set_work
from tickwell_admin.xxl_job.names import app_name_for

_NO_GROUP = Remark(Kind.NOT_IMPORTED, "These belong to a group that no longer exists.")
_NO_LOGS = Remark(Kind.LEFT_OUT, "Past runs, their logs and the groups' titles stay in XXL-JOB.")
_JOB_IDS = Remark(
    Kind.CHANGED,
    "A handler that asks for its job id gets another number. Put the old one in its parameter.",
)
_CHILD_ELSEWHERE = Remark(
    Kind.ADVICE, "These start a child in another group only once that is imported, after this one."
)
_TOKENS = Remark(
    Kind.ADVICE, "The groups' tokens were not read. Give the bridge each: --app-token APP=TOKEN."
)
_STOPPED = Remark(
    Kind.ADVICE,
    "These are stopped in XXL-JOB, so `tickwell import resume` leaves them paused. While paused, "
    "a job does not run even when triggered. To run one only by hand, remove its schedule with "
    "`tickwell jobs reset JOB cron` (or `every`), and resume it.",
)


def plan_xxl_job(
    client: Client, source: Source, zone: str, only: Collection[str], report: Report
) -> Plan:
    name = f"xxl-job:{slug(source.database)}"
    chosen = chosen_apps(source.groups, only, report)
    apps = {group.id: app_name_for(group.app_name) for group in source.groups}
    history: dict[int, list[Glue]] = defaultdict(list)
    for glue in source.history:
        history[glue.job_id].append(glue)

    # All groups are planned, so that a job comes out the same whichever are imported with it.
    planned = {}
    for job in source.jobs:
        if job.job_group in apps:
            each = _job(job, apps[job.job_group], name, zone, report)
            if set_work(each, job, history[job.id], source.since_3_2, report):
                planned[job] = each
        else:
            report.add(_NO_GROUP, job.place, f"group {job.job_group}")
    linked = link_children(planned, report)
    if only:
        report.forget({job.place for job in source.jobs if apps.get(job.job_group) not in chosen})
    jobs = [each for each in linked if each.app in chosen]
    outsiders = {p: None for each in jobs for p in each.parents if p.app not in chosen}

    for each in linked:
        if each.app not in chosen:
            for parent in (parent for parent in each.parents if parent.app in chosen):
                report.add(_CHILD_ELSEWHERE, parent.place, f"{each.place}, of {each.app}")
        elif each.mark.stopped:
            report.add(_STOPPED, each.place)
    report_clock_changes(client, jobs, zone, report)
    report.add(_NO_LOGS)
    report.add(_JOB_IDS)
    if source.has_group_tokens:
        report.add(_TOKENS)
    return Plan(name, chosen, jobs, _match, list(outsiders))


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
