"""Applies a call's edits to jobs, in one transaction."""

from typing import NamedTuple

from grpc import StatusCode

from tickwell.v1 import scheduler_pb2 as api
from tickwell.v1.types_pb2 import ErrorDetail
from tickwell.values.text import storable
from tickwell_scheduler.api.call import Call
from tickwell_scheduler.api.finding import unknown_job
from tickwell_scheduler.jobs import changes, retirement
from tickwell_scheduler.jobs.checks import check
from tickwell_scheduler.jobs.definition import (
    FIELDS,
    composed,
    copy_fields,
    decode,
    encode,
    overrides_of,
)
from tickwell_scheduler.jobs.links import Links
from tickwell_scheduler.refusal import Refusal, about_job, invalid
from tickwell_scheduler.store import apps, cluster, jobs
from tickwell_scheduler.store.jobs import JobRow
from tickwell_scheduler.store.tx import Tx


class Applied(NamedTuple):
    before: JobRow | None
    after: JobRow


def apply_edits(tx: Tx, call: Call, request: api.ApplyJobsRequest) -> list[Applied]:
    app, edits, now = request.app, request.edits, call.node.clock.now()
    names = [edit.job for edit in edits]
    cluster.lock_jobs(tx)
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
    return [
        Applied(was.get(old.id), saved.get(old.id, old))
        for old, _ in pairs
        if old.id in saved or was.get(old.id) != old
    ]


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
    copy_fields(old.values, new.values, kept)
    copy_fields(edit.values, new.values, edit.set_fields)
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
