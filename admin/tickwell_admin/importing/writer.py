"""Makes and updates the planned jobs."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import groupby

from tickwell.client import Client
from tickwell.v1 import scheduler_pb2 as api
from tickwell.v1 import types_pb2 as pb
from tickwell.values.names import as_parent
from tickwell_admin.importing.batches import Progress, Sent, send
from tickwell_admin.importing.edits import Choices, edits_to_create, edits_to_update
from tickwell_admin.importing.plan import PlannedJob
from tickwell_admin.importing.report import Kind, Remark, Report

_REFUSED = Remark(Kind.NOT_IMPORTED, "The node refused these.")
_NO_SCHEDULE = Remark(Kind.LEFT_OUT, "The node refused these schedules, so the jobs have none.")
_NO_PARENT = Remark(Kind.LEFT_OUT, "These no longer follow a job, as that was not imported.")
_NO_REVISION = Remark(Kind.LEFT_OUT, "The node refused earlier versions of these scripts.")


@dataclass
class Writer:
    client: Client
    present: Mapping[PlannedJob, pb.Job]
    choices: Choices
    report: Report
    progress: Progress

    def write(self, jobs: Sequence[PlannedJob]) -> None:
        """A generation at a time, so that each job knows what became of its parents."""
        depth: dict[PlannedJob, int] = {}
        for job in jobs:
            depth[job] = max((depth.get(parent, 0) + 1 for parent in job.parents), default=0)
        for _, members in groupby(sorted(jobs, key=depth.__getitem__), depth.__getitem__):
            generation = list(members)
            for job in generation:
                self._complete(job)
            self._write_all(generation)

    def _complete(self, job: PlannedJob) -> None:
        job.definition.description = job.mark.after(job.definition.description)
        for parent in job.parents:
            if parent in self.present or parent in self.report.jobs:
                job.definition.after.jobs.append(as_parent(parent.app, parent.name, job.app))
                job.definition.after.any = len(job.parents) > 1
            else:
                self.report.add(_NO_PARENT, job.place, parent.place)

    def _write_all(self, jobs: Sequence[PlannedJob]) -> None:
        edits = {job: self._edits_for(job) for job in jobs}
        for job in jobs:
            if not edits[job]:
                self.report.jobs[job] = "unchanged"
                self.progress(1)
        # A call takes one edit of a job, so earlier versions go in rounds.
        while past := {job: each.pop(0) for job, each in edits.items() if len(each) > 1}:
            for job, sent in self._send(past):
                if sent.refusal:
                    self.report.add(_NO_REVISION, job.place, _reason(sent))

        unscheduled = []
        for job, sent in self._send({job: each[0] for job, each in edits.items() if each}):
            if sent.refusal and sent.refusal.field in ("cron", "every") and job.runs_by_hand:
                self.report.add(_NO_SCHEDULE, job.place, _reason(sent))
                unscheduled.append(_without_schedule(job))
                continue
            if sent.refusal:
                self.report.add(_REFUSED, job.place, _reason(sent))
            elif job in self.present:
                self.report.jobs[job] = "updated" if sent.changed else "unchanged"
            else:
                self.report.jobs[job] = "created"
            self.progress(1)
        if unscheduled:
            self._write_all(unscheduled)

    def _edits_for(self, job: PlannedJob) -> list[api.JobEdit]:
        if job in self.present:
            edits = edits_to_update(self.client, job, self.present[job], self.choices, self.report)
        else:
            edits = edits_to_create(job, self.choices)
        if edits and self.choices.dry_run and any(p not in self.present for p in job.parents):
            edits[-1].values.ClearField("after")  # A dry run has not stored them.
        return edits

    def _send(self, edits: Mapping[PlannedJob, api.JobEdit]) -> Iterator[tuple[PlannedJob, Sent]]:
        by_app = defaultdict(list)
        for job in edits:
            by_app[job.app].append(job)

        def send_to(app: str) -> list[tuple[PlannedJob, Sent]]:
            of_app = (edits[job] for job in by_app[app])
            answers = send(self.client, app, of_app, dry_run=self.choices.dry_run)
            return list(zip(by_app[app], answers, strict=True))

        # The node checks one app's jobs while its database stores another's.
        with ThreadPoolExecutor(2) as threads:
            for answered in threads.map(send_to, by_app):
                yield from answered


def _without_schedule(job: PlannedJob) -> PlannedJob:
    job.drop_schedule()
    job.runs_by_hand, job.history = False, []
    return job


def _reason(sent: Sent) -> str:
    """Without the job's name, which leads the node's message."""
    return str(sent.refusal).split(": ", 1)[-1]
