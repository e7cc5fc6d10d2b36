"""Make and change jobs without a deploy, and list their versions."""

import asyncio
from functools import partial

from tickwell.v1 import scheduler_pb2 as api
from tickwell.v1.types_pb2 import Job
from tickwell.values.definitions import FIELDS
from tickwell.values.text import quoted, suggestion
from tickwell_scheduler.api.audit import job_change
from tickwell_scheduler.api.call import PATIENCE, Call, after_commit
from tickwell_scheduler.api.edits import Applied, apply_edits
from tickwell_scheduler.api.finding import check_app, find_job
from tickwell_scheduler.api.hello import check_declaration
from tickwell_scheduler.api.job_views import JobViews, hide_program
from tickwell_scheduler.jobs.checks import check_range
from tickwell_scheduler.jobs.definition import parse
from tickwell_scheduler.refusal import about_job, invalid
from tickwell_scheduler.store import apps
from tickwell_scheduler.store.tx import Tx

MOST_EDITS = 10_000
MOST_RENAMES = 200


async def apply_jobs(call: Call, request: api.ApplyJobsRequest) -> api.ApplyJobsResponse:
    check_app(call.access, "operate", request.app)
    check_range("edits' number", len(request.edits), 0, MOST_EDITS)
    check_range("note's length", len(request.note), 0, 1000)
    check_range("was's number of jobs", sum(bool(e.was) for e in request.edits), 0, MOST_RENAMES)
    names: set[str] = set()
    for index, edit in enumerate(request.edits):
        with about_job(edit.job, index):
            _check_edit(edit, names)
        if index % 100 == 99:
            await asyncio.sleep(0)

    applied: list[Applied] = []

    def apply(tx: Tx) -> api.ApplyJobsResponse:
        applied[:] = apply_edits(tx, call.access, request, call.node.clock.now())
        if not request.dry_run:
            notes = {edit.job: edit.note or request.note for edit in request.edits}
            pairs = tx.paced(applied)
            call.changed(*(job_change(old, new, notes.get(new.name, "")) for old, new in pairs))
        changes = [api.JobChange(after=Job(app=request.app, name=new.name)) for _, new in applied]
        return api.ApplyJobsResponse(changes=changes, names_only=True)

    read = partial(call.node.database.read, patience=PATIENCE)
    if request.dry_run:
        answer = await read(apply)
        return answer if request.names_only else await read(partial(_shown, call, applied))
    answer = await call.once(request, request.app, api.ApplyJobsResponse, apply)
    if request.names_only or not applied:
        return answer
    with after_commit():
        return await read(partial(_shown, call, applied))


def _shown(call: Call, applied: list[Applied], tx: Tx) -> api.ApplyJobsResponse:
    view, response = JobViews(tx, call.access).view, api.ApplyJobsResponse()
    for before, after in tx.paced(applied):
        response.changes.add(before=view(before) if before else None, after=view(after))
    return response


def _check_edit(edit: api.JobEdit, names_so_far: set[str]) -> None:
    check_declaration(edit.job, edit.declared, edit.was)
    check_range("note's length", len(edit.note), 0, 1000)
    if edit.was and not edit.HasField("declared"):
        raise invalid("was", "was belongs to a declaration. Give one, or leave it out.")
    if twice := names_so_far & {edit.job, *edit.was}:
        raise invalid("job", f"the name {quoted(min(twice))} is given twice.")
    names_so_far.update((edit.job, *edit.was))
    if edit.mode not in api.EditMode.values():
        raise invalid("mode", f"mode is {edit.mode}, which this release does not know.")
    for field in (*edit.set_fields, *edit.reset_fields):
        if field not in FIELDS:
            hint = suggestion(field, FIELDS)
            raise invalid("set_fields", f"{quoted(field)} is not a field of a definition.{hint}")
    if forgotten := {field.name for field, _ in edit.values.ListFields()} - set(edit.set_fields):
        raise invalid(
            "set_fields", f"values has {min(forgotten)}, but set_fields does not name it."
        )


async def list_job_versions(
    call: Call, request: api.ListJobVersionsRequest
) -> api.ListJobVersionsResponse:
    def read(tx: Tx) -> api.ListJobVersionsResponse:
        job = find_job(tx, call.access, "view", request.app, request.job)
        response = api.ListJobVersionsResponse()
        for number, stored in apps.versions(tx, job.id):
            version = parse(api.JobVersion, stored)
            version.number = number
            if not call.access.allows("admin", job.app):
                hide_program(version.values)
            response.versions.append(version)
        return response

    return await call.node.database.read(read)
