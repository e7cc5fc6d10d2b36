"""Make and change jobs without a deploy, and list their versions."""

from grpc import StatusCode

from tickwell.v1 import scheduler_pb2 as api
from tickwell.v1.types_pb2 import ErrorDetail, Job
from tickwell.values.text import quoted, storable, suggestion
from tickwell_scheduler.api.call import Call
from tickwell_scheduler.api.checks import check_name
from tickwell_scheduler.api.finding import find_job, unknown_job
from tickwell_scheduler.api.hello import check_declaration
from tickwell_scheduler.api.job_views import JobViews, hide_program
from tickwell_scheduler.jobs import changes, retirement
from tickwell_scheduler.jobs.checks import check, check_range
from tickwell_scheduler.jobs.definition import (
    FIELDS,
    composed,
    copy_fields,
    decode,
    encode,
    overrides_of,
    parse,
)
from tickwell_scheduler.jobs.links import Links
from tickwell_scheduler.refusal import Refusal, about_job, invalid
from tickwell_scheduler.store import apps, cluster, jobs
from tickwell_scheduler.store.jobs import JobRow
from tickwell_scheduler.store.tx import Tx

MOST_EDITS = 10_000


class _DryRun(Exception):
    """Rolls the transaction back, and carries its answer out."""

    def __init__(self, response: api.ApplyJobsResponse) -> None:
        self.response = response


async def apply_jobs(call: Call, request: api.ApplyJobsRequest) -> api.ApplyJobsResponse:
    check_name("app", request.app)
    call.access.require("operate", request.app)
    check_range("edits' number", len(request.edits), 0, MOST_EDITS)
    check_range("note's length", len(request.note), 0, 1000)
    names: set[str] = set()
    for index, edit in enumerate(request.edits):
        with about_job(edit.job, index):
            _check_edit(edit, names)

    def apply(tx: Tx) -> api.ApplyJobsResponse:
        response = _apply(tx, call, request)
        if request.dry_run:
            raise _DryRun(response)
        return response

    try:
        return await call.once(
            request, request.app, api.ApplyJobsResponse, apply, abridge=_only_names
        )
    except _DryRun as dry_run:
        return dry_run.response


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


def _apply(tx: Tx, call: Call, request: api.ApplyJobsRequest) -> api.ApplyJobsResponse:
    app, edits, now = request.app, request.edits, call.node.clock.now()
    names = [edit.job for edit in edits]
    cluster.lock_jobs(tx)
    views = JobViews(tx, call.access)
    before = jobs.by_name(tx, app, [name for edit in edits for name in (edit.job, *edit.was)])
    retirement.rename(
        tx, app, {edit.job: edit.was for edit in edits if edit.HasField("declared")}, now
    )
    for index, edit in enumerate(edits):
        with about_job(edit.job, index):
            _check_mode(tx, call, app, edit, before.get(edit.job))
    jobs.create_missing(tx, app, names, now)
    stored, calendars = jobs.by_name(tx, app, names), apps.calendars_of(tx, app)
    if len({job.id for job in stored.values()}) < len(names):
        raise invalid("job", "Two of the edits name one job, one of them by a former name.")

    pairs = [
        (stored[edit.job], composed(_edited(stored[edit.job], edit), calendars)) for edit in edits
    ]
    pairs = changes.pause_new_schedules(tx, app, pairs)
    links = Links(tx, app, {new.name: new for _, new in pairs}, now)
    for index, (edit, (old, new)) in enumerate(zip(edits, pairs, strict=True)):
        with about_job(edit.job, index):
            if edit.HasField("paused"):
                pairs[index] = (old, changes.with_pause(new, edit.paused))
            if decode(old.definition).program != decode(new.definition).program:
                call.access.require_admin()
            check(decode(new.definition), edit.set_fields)
            links.check(new, calendars)

    changed = [(old, new) for old, new in pairs if old != new]
    saved = {job.id: job for job in changes.save(tx, changed, now)}
    _add_versions(tx, changed, call.access.token_name, request.note, now)
    was = {job.id: job for job in before.values()}
    return api.ApplyJobsResponse(
        changes=[
            api.JobChange(
                before=views.view(was[old.id]) if old.id in was else None,
                after=views.view(saved.get(old.id, old)),
            )
            for old, _ in pairs
            if old.id in saved or was.get(old.id) != old
        ]
    )


def _check_mode(tx: Tx, call: Call, app: str, edit: api.JobEdit, job: JobRow | None) -> None:
    if edit.mode == api.EDIT_MODE_UPDATE and job is None:
        raise unknown_job(tx, call.access, app, edit.job)
    if edit.mode == api.EDIT_MODE_CREATE and job is not None and not job.is_placeholder:
        message = "it exists already. Edit it, or choose another name."
        raise Refusal(StatusCode.ALREADY_EXISTS, message, ErrorDetail(field="job"))


def _edited(job: JobRow, edit: api.JobEdit) -> JobRow:
    if edit.HasField("declared"):
        job = job._replace(declared=encode(edit.declared))
    old, new = overrides_of(job), api.JobVersion()
    kept = set() if edit.reset_others else set(old.set_fields) - set(edit.reset_fields)
    copy_fields(old.values, new.values, [field for field in FIELDS if field in kept])
    copy_fields(edit.values, new.values, list(edit.set_fields))
    new.set_fields.extend(field for field in FIELDS if field in kept or field in edit.set_fields)
    # A job that no code declares is kept from being a mere placeholder by having overrides.
    return job._replace(overrides=encode(new) if new.set_fields or job.declared is None else None)


def _add_versions(tx: Tx, changed: list[changes.Change], author: str, note: str, now: int) -> None:
    versions = {}
    for old, new in changed:
        if old.overrides != new.overrides:
            version = overrides_of(new)
            version.created_at_us, version.author, version.note = now, author, storable(note)
            versions[new.id] = encode(version)
    apps.add_versions(tx, versions)


def _only_names(response: api.ApplyJobsResponse) -> api.ApplyJobsResponse:
    names = (Job(app=change.after.app, name=change.after.name) for change in response.changes)
    return api.ApplyJobsResponse(changes=[api.JobChange(after=job) for job in names])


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
