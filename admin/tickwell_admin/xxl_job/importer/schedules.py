"""A job's schedule and its misfire rule."""

import re

from tickwell.v1 import types_pb2 as pb
from tickwell.values.instants import MILLISECOND, SECOND
from tickwell.values.text import quoted
from tickwell_admin.importing.report import Kind, Remark, Report
from tickwell_admin.xxl_job.importer.quartz import as_quartz_reads, depends_on_release
from tickwell_admin.xxl_job.importer.source import Job

_GRACE = 5 * SECOND

_UNUSABLE = Remark(Kind.LEFT_OUT, "XXL-JOB could not run these schedules, so the jobs have none.")
_REWRITTEN = Remark(
    Kind.ADVICE, "Quartz passed over a part of these crons, so they are now written as they ran."
)
_NEAREST_WEEKDAY = Remark(
    Kind.CHANGED,
    "Some releases of Quartz get W wrong: in a list, on a day that a month lacks, or with several "
    "times a day. It now means what Quartz documents. `tickwell cron` shows the ticks.",
)


def set_schedule(definition: pb.JobDefinition, job: Job, zone: str, report: Report) -> None:
    kind, given = job.schedule_type, " ".join(job.schedule_conf.split())
    if kind == "CRON" and len(given.split()) > 5:
        definition.schedule.cron = cron = as_quartz_reads(given)
        definition.schedule.zone = zone
        if cron != given:
            report.add(_REWRITTEN, job.place, f"{given} is {cron}")
        if depends_on_release(cron):
            report.add(_NEAREST_WEEKDAY, job.place, cron)
    elif kind == "FIX_RATE" and re.fullmatch("0*[1-9][0-9]{0,9}", given):
        definition.schedule.every_us = int(given) * SECOND
        # So it goes on ticking at the moments that it would have.
        definition.start_at_us = max(job.trigger_next_time, 0) * MILLISECOND
    else:
        if kind != "NONE":
            report.add(_UNUSABLE, job.place, f"{kind} {quoted(given)}")
        return
    once = job.misfire_strategy == "FIRE_ONCE_NOW"
    definition.misfire.policy = pb.MISFIRE_POLICY_ONCE if once else pb.MISFIRE_POLICY_SKIP
    definition.misfire.grace_us = _GRACE
