"""Make and change jobs without a deploy, and list their versions."""

from contextlib import suppress
from functools import partial

from tickwell.v1 import scheduler_pb2 as api
from tickwell.v1.types_pb2 import Job
from tickwell.values.text import quoted, suggestion
from tickwell_scheduler.api.call import Call
from tickwell_scheduler.api.checks import check_name
from tickwell_scheduler.api.edits import Applied, apply_edits
from tickwell_scheduler.api.finding import find_job
from tickwell_scheduler.api.hello import check_declaration
from tickwell_scheduler.api.job_views import JobViews, hide_program
from tickwell_scheduler.jobs.checks import check_range
from tickwell_scheduler.jobs.definition import (
    FIELDS,
    parse,
)
from tickwell_scheduler.refusal import about_job, invalid
from tickwell_scheduler.store import apps
from tickwell_scheduler.store.database import DatabaseDown
from tickwell_scheduler.store.tx import Tx

MOST_EDITS = 10_000
SHOWN_AT_ONCE = 200


class _DryRun(Exception):
    """Rolls the transaction back."""


async def apply_jobs(call: Call, request: api.ApplyJobsRequest) -> api.ApplyJobsResponse:
    check_name("app", request.app)
    call.access.require("operate", request.app)
    check_range("edits' number", len(request.edits), 0, MOST_EDITS)
    check_range("note's length", len(request.note), 0, 1000)
    names: set[str] = set()
    for index, edit in enumerate(request.edits):
        with about_job(edit.job, index):
            _check_edit(edit, names)

    applied: list[Applied] = []

    def apply(tx: Tx) -> api.ApplyJobsResponse:
        applied[:] = apply_edits(tx, call, request)
        if request.dry_run:
            raise _DryRun
        names = (Job(app=request.app, name=each.after.name) for each in applied)
        return api.ApplyJobsResponse(changes=[api.JobChange(after=job) for job in names])

    with suppress(_DryRun):
        answer = await call.once(request, request.app, api.ApplyJobsResponse, apply)
        if not applied:
            return answer
    # Showing the changes is the slower half, so it is done without keeping the leader waiting.
    response = api.ApplyJobsResponse()
    for start in range(0, len(applied), SHOWN_AT_ONCE):
        some = applied[start : start + SHOWN_AT_ONCE]
        try:
            response.changes.extend(await call.node.database.read(partial(_shown, call, some)))
        except DatabaseDown as error:
            error.outcome_unknown = not request.dry_run
            raise
    return response


def _shown(call: Call, applied: list[Applied], tx: Tx) -> list[api.JobChange]:
    view = JobViews(tx, call.access).view
    return [
        api.JobChange(before=view(before) if before else None, after=view(after))
        for before, after in applied
    ]


def _check_edit(edit: api.JobEdit, names_so_far: set[str]) -> None:
    check_declaration(edit.job, edit.declared, edit.was)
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
            if not call.access.is_admin:
                hide_program(version.values)
            response.versions.append(version)
        return response

    return await call.node.database.read(read)
