"""Makes the cluster's jobs what a plan says. Doing it again changes only what has changed."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count

from tickwell.client import Client
from tickwell.v1 import scheduler_pb2 as api
from tickwell.v1 import types_pb2 as pb
from tickwell_admin.importing.batches import Progress, send
from tickwell_admin.importing.edits import Choices
from tickwell_admin.importing.plan import NOTE, Imported, Plan, PlannedJob
from tickwell_admin.importing.present import imported_among, jobs_of
from tickwell_admin.importing.recipients import add_recipients
from tickwell_admin.importing.report import Kind, Remark, Report
from tickwell_admin.importing.writer import Writer

_GONE = Remark(
    Kind.ADVICE,
    "These jobs were imported earlier, and the source no longer gives them. They stay, and "
    "`tickwell import resume` passes them over. `tickwell jobs delete` removes one.",
)
_ADOPTED = Remark(
    Kind.ADVICE,
    "The same jobs were imported under another name, so no second ones were made. To run both, "
    "give each source an --app or a --label of its own.",
)
_APP_PAUSED = Remark(Kind.ADVICE, "These apps are paused. `tickwell apps resume` ends that.")


def transfer(
    client: Client, plan: Plan, report: Report, choices: Choices, progress: Progress
) -> None:
    by_app: dict[str, list[PlannedJob]] = {app: [] for app in plan.apps}
    for job in (*plan.jobs, *plan.outsiders):
        by_app.setdefault(job.app, []).append(job)
    matches: dict[PlannedJob, Imported] = {}
    gone: dict[str, list[Imported]] = {}
    for app, planned in by_app.items():
        present = list(jobs_of(client, app))
        imported = imported_among(client, present)
        matches |= (found := plan.match(planned, imported))
        _settle_names(planned, found, present)
        matched = {each.job.name for each in found.values()}
        own = (each for each in imported if each.mark.source == plan.source)
        gone[app] = [each for each in own if each.job.name not in matched]
    for new, old in matches.items():
        if old.mark.source != plan.source:
            report.add(_ADOPTED, new.place, old.mark.source)

    same = {new: old.job for new, old in matches.items()}
    Writer(client, same, choices, report, progress).write(plan.jobs)

    paused_apps = {app.name for app in client.apps() if app.paused}
    for app in plan.apps:
        for each in gone[app]:
            report.add(_GONE, f"{app}/{each.job.name}")
        marks = (_marked_as_stopped(each) for each in gone[app] if not each.mark.stopped)
        list(send(client, app, marks, dry_run=choices.dry_run))
        if app in paused_apps:
            report.add(_APP_PAUSED, app)
    add_recipients(client, report, dry_run=choices.dry_run)


def _settle_names(
    planned: Sequence[PlannedJob], matches: dict[PlannedJob, Imported], present: Sequence[pb.Job]
) -> None:
    """A job keeps the name that it was first given, and a new one takes nobody else's."""
    taken = {name for job in present for name in (job.name, *job.former_names)}
    numbers: dict[str, count[int]] = defaultdict(lambda: count(2))
    for job in planned:
        if job in matches:
            job.name = matches[job].job.name
            continue
        wish = job.name
        while job.name in taken:
            job.name = f"{wish}_{next(numbers[wish])}"
        taken.add(job.name)


def _marked_as_stopped(gone: Imported) -> api.JobEdit:
    description = gone.mark._replace(stopped=True).after(gone.job.definition.description)
    return api.JobEdit(
        job=gone.job.name,
        mode=api.EDIT_MODE_UPDATE,
        values=pb.JobDefinition(description=description),
        set_fields=["description"],
        note=f"{NOTE} {gone.mark.source}, which no longer has it.",
    )
