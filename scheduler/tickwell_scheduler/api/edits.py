"""Applies a call's edits to jobs. Only the saving, not the checking, keeps the leader waiting."""

from typing import NamedTuple

from tickwell.v1 import scheduler_pb2 as api
from tickwell.values.definitions import FIELDS
from tickwell.values.names import app_and_job
from tickwell.values.text import storable
from tickwell_scheduler.api.finding import unknown_job
from tickwell_scheduler.api.grants import Access
from tickwell_scheduler.jobs import changes, retirement
from tickwell_scheduler.jobs.changes import Change
from tickwell_scheduler.jobs.checks import check
from tickwell_scheduler.jobs.definition import copy_fields, decode, encode, overrides_of
from tickwell_scheduler.jobs.proposal import Proposal
from tickwell_scheduler.refusal import about_job, already_exists, invalid
from tickwell_scheduler.store import apps, cluster, jobs
from tickwell_scheduler.store.jobs import JobRow
from tickwell_scheduler.store.tx import Tx


class Applied(NamedTuple):
    before: JobRow | None
    after: JobRow


def apply_edits(tx: Tx, access: Access, request: api.ApplyJobsRequest, now: int) -> list[Applied]:
    """Gives the jobs that change. With `dry_run` it writes nothing."""
    version = cluster.jobs_version(tx)
    planned = _plan(tx, access, request, now)
    if (
        not request.dry_run
        and cluster.lock_jobs(tx) != version
        and _stale(tx, request.app, planned, version)
    ):
        planned = _plan(tx, access, request, now)
    planned = {name: (old, new) for name, (old, new) in planned.items() if _differ(old, new)}
    if request.dry_run:
        outcome = [changes.rescheduled(old, new, now) for old, new in tx.paced(planned.values())]
    else:
        outcome = _save(tx, access, request, planned, now)
    return [
        Applied(old if old.id else None, new)
        for (old, _), new in zip(planned.values(), outcome, strict=True)
    ]


def _plan(tx: Tx, access: Access, request: api.ApplyJobsRequest, now: int) -> dict[str, Change]:
    app, edits = request.app, request.edits
    proposal = Proposal(tx, app, {edit.job: edit.was for edit in edits}, now)
    pairs = []
    for index, edit in enumerate(tx.paced(edits)):
        with about_job(edit.job, index):
            old = proposal.current(edit.job)
            _check_mode(tx, access, edit, old)
            new = proposal.add(edit.job, _edited(old, edit))
            if decode(old.definition).program != decode(new.definition).program:
                access.require("admin", app)
            if new.definition != old.definition:
                check(decode(new.definition), edit.set_fields)
                _check_new_parents(access, old, new)
        pairs.append((old, new))
    if len(ids := [old.id for old, _ in pairs if old.id]) > len(set(ids)):
        raise invalid("job", "Two of the edits name one job, one of them by a former name.")
    proposal.check(by_admin=access.allows("admin", app))
    return {
        edit.job: (old, changes.with_pause(new, edit.paused) if edit.HasField("paused") else new)
        for edit, (old, new) in zip(edits, changes.pause_new_schedules(tx, app, pairs), strict=True)
    }


def _check_new_parents(access: Access, old: JobRow, new: JobRow) -> None:
    """A job is told its parents' results, and they may be in another app."""
    for parent in decode(new.definition).after.jobs:
        if parent not in decode(old.definition).after.jobs:
            access.require("view", app_and_job(parent, new.app)[0])


def _stale(tx: Tx, app: str, planned: dict[str, Change], version: int) -> bool:
    """Whether what has changed since could bear on the plan. Only `after` leads out of an app."""
    follows = any(decode(new.definition).after.jobs for _, new in planned.values())
    return follows or jobs.any_changed_in(tx, app, version)


def _differ(old: JobRow, new: JobRow) -> bool:
    return not old.id or old != new


def _save(
    tx: Tx, access: Access, request: api.ApplyJobsRequest, planned: dict[str, Change], now: int
) -> list[JobRow]:
    app, names = request.app, list(planned)
    was = {edit.job: edit.was for edit in request.edits if edit.HasField("declared")}
    retirement.free_dropped_names(tx, app, was)
    retirement.rename(tx, app, {name: was[name] for name in names if was.get(name)}, now)
    jobs.create_missing(tx, app, names, now)
    stored = jobs.by_name(tx, app, names)  # With their schedules as they stand under the lock.
    pairs = [
        (stored[name], _with_settings(stored[name], new)) for name, (_, new) in planned.items()
    ]
    versions, notes = {}, {edit.job: edit.note or request.note for edit in request.edits}
    for name, (old, new) in zip(names, pairs, strict=True):
        if old.overrides != new.overrides:
            version = overrides_of(new)
            version.created_at_us, version.author = now, access.name
            version.note = storable(notes[name])
            versions[new.id] = encode(version)
    apps.add_versions(tx, versions)
    return changes.save(tx, pairs, now)


def _with_settings(job: JobRow, planned: JobRow) -> JobRow:
    return changes.with_pause(job, bool(planned.paused & jobs.PAUSED_ITSELF))._replace(
        definition=planned.definition,
        declared=planned.declared,
        overrides=planned.overrides,
        mentions=planned.mentions,
    )


def _check_mode(tx: Tx, access: Access, edit: api.JobEdit, job: JobRow) -> None:
    if edit.mode == api.EDIT_MODE_UPDATE and not job.id:
        raise unknown_job(tx, access, job.app, edit.job)
    if edit.mode == api.EDIT_MODE_CREATE and not job.is_placeholder:
        message = "it exists already. Edit it, or choose another name."
        raise already_exists("job", message)


def _edited(job: JobRow, edit: api.JobEdit) -> JobRow:
    if edit.HasField("declared"):
        job = job._replace(declared=encode(edit.declared))
        if job.name == edit.job and not edit.was:
            job = job._replace(former_names=None)
    old, new = overrides_of(job), api.JobVersion()
    kept = set() if edit.reset_others else set(old.set_fields) - set(edit.reset_fields)
    given = set(edit.set_fields)
    copy_fields(old.values, new.values, kept)
    copy_fields(edit.values, new.values, given)
    new.set_fields.extend(field for field in FIELDS if field in kept or field in given)
    # A job that no code declares is kept from being a mere placeholder by having overrides.
    return job._replace(overrides=encode(new) if new.set_fields or job.declared is None else None)
