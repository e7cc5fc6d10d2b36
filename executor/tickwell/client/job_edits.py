"""Make, change and delete a job without a deploy, and go back to an earlier version."""

from typing import Unpack

from tickwell.checks import checked_count, checked_name, checked_text
from tickwell.client.base import BaseClient
from tickwell.client.change import Change
from tickwell.client.job_calls import get_job
from tickwell.client.job_results import JobInfo, JobVersion, read_job, read_version
from tickwell.client.overriding import completed, refuse_leaving_nothing
from tickwell.client.plan import Plan
from tickwell.errors import NotFound, TickwellError, WrongState
from tickwell.options.declaring import JobSettings
from tickwell.options.definitions import (
    SCHEDULES,
    checked,
    fields_of,
    fields_set,
    thing_to_run,
    write_options,
)
from tickwell.v1 import scheduler_pb2 as api


def create_job(
    client: BaseClient,
    job: str,
    *,
    paused: bool | None = None,
    note: str = "",
    dry_run: bool = False,
    request_id: str | None = None,
    **options: Unpack[JobSettings],
) -> Plan[JobInfo]:
    """Makes a job that runs a declared `handler`, or a `script`, `command` or `http` request."""
    with Change(request_id) as request_id:
        values = checked(write_options(options))
        edit = api.JobEdit(
            job=checked_name("job", job),
            mode=api.EDIT_MODE_CREATE,
            values=values,
            set_fields=fields_set(values),
            paused=paused,
        )
        return (yield from _send(client, edit, note, dry_run, request_id))


def edit_job(
    client: BaseClient,
    job: str,
    *,
    note: str = "",
    dry_run: bool = False,
    request_id: str | None = None,
    **options: Unpack[JobSettings],
) -> Plan[JobInfo]:
    """Overrides these options, and leaves the rest. None takes an option away.

    Overrides outlast deploys, until `reset_job`.
    """
    with Change(request_id) as request_id:
        current = yield from get_job(client, job)
        given = completed(options, current.options)
        if any(given.get(name) is not None for name in SCHEDULES):
            given.setdefault("zone", current.zone)
        if current.declared is None:
            refuse_leaving_nothing(job, current.options, current.options | given)
        edit = api.JobEdit(
            job=job,
            mode=api.EDIT_MODE_UPDATE,
            values=write_options(given, zone="" if "zone" in given else current.zone or ""),
            set_fields=fields_of(given),
        )
        if thing_to_run(given):
            edit.reset_fields.extend(["handler", "program"])  # A job runs only one of them.
        return (yield from _send(client, edit, note, dry_run, request_id))


def reset_job(
    client: BaseClient,
    job: str,
    *options: str,
    note: str = "",
    dry_run: bool = False,
    request_id: str | None = None,
) -> Plan[JobInfo]:
    """Drops the overrides of these options, or of all, so that what the code declares holds."""
    with Change(request_id) as request_id:
        current = yield from get_job(client, job)
        if not options and current.declared is None:
            raise WrongState(
                f"No code declares the job {job!r}, so nothing would be left of it. "
                "Name the options to reset, or delete it."
            )
        dropped = {checked_text("options", name): None for name in options}
        if current.declared is None:
            left = current.options | completed(dropped, current.options)
            refuse_leaving_nothing(job, current.options, left)
        edit = api.JobEdit(
            job=job,
            mode=api.EDIT_MODE_UPDATE,
            reset_fields=fields_of(dropped),
            reset_others=not options,
        )
        return (yield from _send(client, edit, note, dry_run, request_id))


def job_versions(client: BaseClient, job: str) -> Plan[list[JobVersion]]:
    """The job's overrides as each change left them, newest first. The latest 50 are kept."""
    return list(map(read_version, (yield from _versions(client, job))))


def rollback(
    client: BaseClient,
    job: str,
    version: int,
    *,
    note: str = "",
    dry_run: bool = False,
    request_id: str | None = None,
) -> Plan[JobInfo]:
    """Makes a job's overrides, its script included, those of an earlier version, as a new one."""
    with Change(request_id) as request_id:
        kept = {each.number: each for each in (yield from _versions(client, job))}
        if checked_count("version", version, 1, 2**31 - 1) not in kept:
            has = f"It has {min(kept)} to {max(kept)}." if kept else "It has never been edited."
            raise NotFound(f"Job {job!r} has no version {version}. {has}", field="version")
        edit = api.JobEdit(
            job=job,
            mode=api.EDIT_MODE_UPDATE,
            values=kept[version].values,
            set_fields=kept[version].set_fields,
            reset_others=True,
        )
        note = note or f"Back to version {version}."
        return (yield from _send(client, edit, note, dry_run, request_id))


def delete_job(
    client: BaseClient, job: str, *, force: bool = False, request_id: str | None = None
) -> Plan[None]:
    """Deletes a job that no executor declares. `force` cancels its waiting runs."""
    with Change(request_id) as request_id:
        request = api.DeleteJobRequest(
            request_id=request_id,
            app=client.required_app(),
            job=checked_name("job", job),
            force=force,
        )
        yield from client.nodes.call(request, api.DeleteJobResponse)


def _versions(client: BaseClient, job: str) -> Plan[list[api.JobVersion]]:
    request = api.ListJobVersionsRequest(app=client.required_app(), job=checked_name("job", job))
    response = yield from client.nodes.call(request, api.ListJobVersionsResponse)
    return list(response.versions)


def _send(
    client: BaseClient, edit: api.JobEdit, note: str, dry_run: bool, request_id: str
) -> Plan[JobInfo]:
    request = api.ApplyJobsRequest(
        request_id=request_id,
        app=client.required_app(),
        edits=[edit],
        dry_run=dry_run,
        note=checked_text("note", note),
    )
    response = yield from client.nodes.call(request, api.ApplyJobsResponse)
    if response.changes and not response.names_only:
        return read_job(response.changes[0].after)
    # Nothing changed, or this is the answer to a resend, which has only the name.
    try:
        return (yield from get_job(client, edit.job))
    except TickwellError as error:
        error.outcome_unknown = not dry_run
        raise
