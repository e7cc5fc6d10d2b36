"""Turns XXL-JOB's lists of children into Tickwell's lists of parents."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from tickwell.v1 import types_pb2 as pb
from tickwell.values.definitions import MOST_PARENTS
from tickwell.values.text import quoted
from tickwell_admin.importing.plan import PlannedJob
from tickwell_admin.importing.report import Kind, Remark, Report
from tickwell_admin.xxl_job.importer.source import Job

_DANGLING = Remark(Kind.LEFT_OUT, "These name a child that does not exist, or was not imported.")
_CYCLE = Remark(Kind.LEFT_OUT, "These no longer start a child that leads back to them.")
_STOPPED_SCHEDULE = Remark(
    Kind.LEFT_OUT,
    "These were stopped and ran only as children. They now follow their parents, with no schedule.",
)
_COMPANION = Remark(
    Kind.CHANGED,
    f"A job has a schedule, or up to {MOST_PARENTS} parents. Each of these has more, so a copy "
    "named NAME.after runs as the child. Edit both; one does not wait for the other.",
)
_ONCE = Remark(
    Kind.CHANGED,
    "These have several parents, or one that broadcasts. They ran after each success, and now run "
    "once for each due time: after the first parent, and after all of its shards.",
)
_WAITS = Remark(
    Kind.CHANGED,
    "When a parent starts one of these while it is running, the new run now waits its turn. "
    "DISCARD_LATER and COVER_EARLY apply only to ticks.",
)


def link_children(planned: Mapping[Job, PlannedJob], report: Report) -> list[PlannedJob]:
    """All the jobs, parents first, with the copies that some need to run as children."""
    by_id = {str(job.id): each for job, each in planned.items()}
    children = {each: _children(job, by_id, report) for job, each in planned.items()}
    # A cycle is entered where a schedule starts it, so the link that is cut is the way back.
    roots = sorted(children, key=lambda job: job.mark.stopped or not _is_scheduled(job))
    forms: dict[PlannedJob, list[PlannedJob]] = {}
    parents: dict[PlannedJob, list[PlannedJob]] = defaultdict(list)
    for job in _parents_first(roots, children, report):
        forms[job] = _forms(job, parents[job], report)
        for child in children[job]:
            parents[child] += forms[job]
    ordered = [form for each in forms.values() for form in each]
    followers = [job for job in ordered if job.parents]
    return [*(job for job in planned.values() if not job.parents), *followers]


def _is_scheduled(job: PlannedJob) -> bool:
    return job.definition.HasField("schedule")


def _children(job: Job, by_id: Mapping[str, PlannedJob], report: Report) -> list[PlannedJob]:
    found: dict[PlannedJob, None] = {}
    for word in filter(None, re.split(r"\s*,\s*", job.child_jobid.strip())):
        if not (child := by_id.get(word.lstrip("0"))):
            report.add(_DANGLING, job.place, quoted(word))
        else:
            found[child] = None
    return list(found)


def _parents_first(
    roots: Sequence[PlannedJob], children: dict[PlannedJob, list[PlannedJob]], report: Report
) -> list[PlannedJob]:
    """Takes each link that closes a cycle out of `children`. A chain may be of any length."""
    finished: dict[PlannedJob, None] = {}
    for root in roots:
        path: dict[PlannedJob, Iterator[PlannedJob]] = {}
        if root not in finished:
            path[root] = iter(tuple(children[root]))
        while path:
            job = next(reversed(path))
            if (child := next(path[job], None)) is None:
                finished[path.popitem()[0]] = None
            elif child in path:
                children[job].remove(child)
                report.add(_CYCLE, job.place, child.place)
            elif child not in finished:
                path[child] = iter(tuple(children[child]))
    return list(reversed(finished))


def _forms(job: PlannedJob, parents: list[PlannedJob], report: Report) -> list[PlannedJob]:
    """The job itself, and its copies."""
    if not parents:
        return [job]
    parents.sort(key=lambda parent: int(parent.mark.id.partition(".")[0]))
    if len({p.place for p in parents}) > 1 or any(p.definition.shards.broadcast for p in parents):
        report.add(_ONCE, job.place)
    if job.definition.overlap.policy in (pb.OVERLAP_POLICY_SKIP, pb.OVERLAP_POLICY_REPLACE):
        report.add(_WAITS, job.place)
    shares = [parents[at : at + MOST_PARENTS] for at in range(0, len(parents), MOST_PARENTS)]
    if job.mark.stopped or not _is_scheduled(job):  # XXL-JOB starts a child even if it is stopped.
        if _is_scheduled(job):
            schedule = job.definition.schedule
            report.add(_STOPPED_SCHEDULE, job.place, schedule.cron or "FIX_RATE")
        job.drop_schedule()
        job.mark, job.parents = job.mark._replace(stopped=False), shares.pop(0)
    if shares:
        report.add(_COMPANION, job.place)
    return [job, *(_copy(job, share, number) for number, share in enumerate(shares, 1))]


def _copy(job: PlannedJob, parents: list[PlannedJob], number: int) -> PlannedJob:
    suffix = ".after" if number == 1 else f".after{number}"
    copy = replace(
        job,
        name=job.name + suffix,
        mark=job.mark._replace(id=job.mark.id + suffix),
        definition=pb.JobDefinition(),
        parents=parents,
        history=[],
    )
    copy.definition.CopyFrom(job.definition)
    copy.drop_schedule()
    return copy
