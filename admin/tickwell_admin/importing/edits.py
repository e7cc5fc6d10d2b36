"""Works out the edits that make a job what its source says, without undoing people's own."""

from typing import NamedTuple

from tickwell.client import Client
from tickwell.v1 import scheduler_pb2 as api
from tickwell.v1 import types_pb2 as pb
from tickwell.values.definitions import FIELDS
from tickwell_admin.importing.plan import NOTE, PlannedJob, Revision
from tickwell_admin.importing.present import differences, edited_by_people, versions_of
from tickwell_admin.importing.report import Kind, Remark, Report

_KEPT = Remark(
    Kind.ADVICE,
    "These options were edited in Tickwell, and were kept. --overwrite puts the source's back.",
)
_NO_REPLAY = Remark(
    Kind.LEFT_OUT,
    "These jobs are not paused, so they got only the latest of their scripts' new versions.",
)
# Where a fixed rate had got to, which is different each time that one looks.
_SET_ONCE = {"start_at_us"}


class Choices(NamedTuple):
    dry_run: bool = False
    start: bool = False
    overwrite: bool = False


def edits_to_create(job: PlannedJob, choices: Choices) -> list[api.JobEdit]:
    """One for each earlier version of its script, and then one for the job as it is now."""
    fields = {field.name for field, _ in job.definition.ListFields()}
    last = _edit(job, fields)
    last.paused = job.mark.stopped or not choices.start
    edits = [*(_past(job, each) for each in job.history if not choices.dry_run), last]
    # It must never run an old script, and a later import must know it if this one is cut short.
    for edit in edits[:-1]:
        edit.paused = True
        edit.values.description = job.mark._replace(stopped=True).after(job.definition.description)
        edit.set_fields.append("description")
    return edits


def edits_to_update(
    client: Client, job: PlannedJob, present: pb.Job, choices: Choices, report: Report
) -> list[api.JobEdit]:
    """Leaves it paused or not, as it is, unless that would start a schedule that was stopped."""
    fields = set(differences(job.definition, present.definition))
    if present.definition.HasField("schedule") and "schedule" not in fields:
        fields -= _SET_ONCE
    if not fields:
        return []
    versions = versions_of(client, present)
    if kept := set() if choices.overwrite else fields & edited_by_people(versions):
        names = (field.removesuffix("_us").removesuffix("_json") for field in sorted(kept))
        report.add(_KEPT, job.place, ", ".join(names))
    if not (fields := fields - kept):
        return []
    known = [version.values.program for version in versions]
    history = [each for each in job.history if "program" in fields and each.program not in known]
    if history and not present.paused:
        report.add(_NO_REPLAY, job.place)
    replayed = history if present.paused and not choices.dry_run else []
    last = _edit(job, fields)
    if job.mark.stopped and "schedule" in fields and not present.definition.HasField("schedule"):
        last.paused = True
    return [*(_past(job, each) for each in replayed), last]


def _edit(job: PlannedJob, fields: set[str]) -> api.JobEdit:
    edit = api.JobEdit(job=job.name, values=job.definition)
    edit.note = job.note or f"{NOTE} {job.mark.source}, {job.place}."
    for field in FIELDS:
        if field not in fields:
            edit.values.ClearField(field)  # type: ignore[arg-type]
    given = {field.name for field, _ in edit.values.ListFields()}
    edit.set_fields.extend(sorted(given))
    edit.reset_fields.extend(sorted(fields - given))
    return edit


def _past(job: PlannedJob, revision: Revision) -> api.JobEdit:
    values = pb.JobDefinition(program=revision.program)
    return api.JobEdit(
        job=job.name,
        values=values,
        set_fields=["program"],
        reset_fields=["handler"],
        note=revision.note,
    )
