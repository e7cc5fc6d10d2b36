"""Makes an app's jobs and calendars what a file, or some code, says that they should be."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from tickwell.checks import checked_name, checked_text
from tickwell.client import job_calls
from tickwell.client.applying_calendars import changed_calendars, rehearsal_of
from tickwell.client.base import BaseClient
from tickwell.client.change import Change, about
from tickwell.client.job_results import Changes, JobChange, JobInfo, read_job
from tickwell.client.overriding import completed, refuse_leaving_nothing
from tickwell.client.plan import Plan
from tickwell.errors import InvalidInput, TickwellError
from tickwell.options.definitions import (
    SCHEDULES,
    checked,
    fields_of,
    plain_options,
    thing_to_run,
    write_options,
)
from tickwell.options.messages import write_days
from tickwell.options.parts import Calendar, job_names
from tickwell.v1 import scheduler_pb2 as api
from tickwell.values.text import suggestion

_FEW_JOBS = 100
_SECONDS_A_JOB = 0.005  # Ten times what a node at rest takes.


@dataclass(frozen=True)
class JobSpec:
    """One job for `apply_jobs`. A part that is None is left as it is.

    Attributes:
        overrides: All the options that are set through the API; any others are reset.
        declared: What its code declares. It stands until an executor with new code connects.
        was: With `declared`: the job's former names.
        accept_undeclared: Allows a job with nothing to run, whose code is yet to be deployed.
    """

    name: str
    overrides: Mapping[str, Any] | None = None
    _: KW_ONLY
    declared: Mapping[str, Any] | None = None
    was: Sequence[str] = ()
    paused: bool | None = None
    accept_undeclared: bool = False


def apply_jobs(
    client: BaseClient,
    jobs: Iterable[JobSpec],
    *,
    calendars: Mapping[str, Calendar] | None = None,
    note: str = "",
    dry_run: bool = False,
    request_id: str | None = None,
) -> Plan[Changes]:
    """Makes and changes these jobs and named calendars, and leaves the app's others alone.

    If one is refused, none is applied, and for a job `error.item` is its index.
    """
    change, stored = Change(request_id), []
    try:
        request = api.ApplyJobsRequest(app=client.required_app(), note=checked_text("note", note))
        specs = list(jobs)
        # A try that is cut short is begun afresh, so a large call would never get through.
        hold = (lambda: len(specs) * _SECONDS_A_JOB) if len(specs) > _FEW_JOBS else None
        present = yield from _present(client, specs)
        for index, spec in enumerate(specs):
            with about("Job", spec.name, index):
                request.edits.append(_edit_for(spec, present))
        # Calendars are stored by calls of their own, so everything is tried out before the first.
        to_put = yield from changed_calendars(client, calendars or {})
        answer = yield from client.nodes.call(
            rehearsal_of(request, to_put), api.ApplyJobsResponse, hold=hold
        )
        for index, spec in enumerate(specs):
            with about("Job", spec.name, index):
                yield from _refuse_idle(client, spec, present)
        if not dry_run:
            for each in to_put:
                put = api.PutCalendarRequest(
                    request_id=change.part(each.name),
                    app=request.app,
                    calendar=api.NamedCalendar(name=each.name, days=write_days(each.after)),
                )
                yield from client.nodes.call(put, api.PutCalendarResponse)
                stored.append(each.name)
            request.request_id = change.request_id
            response = yield from client.nodes.call(request, api.ApplyJobsResponse, hold=hold)
            if not (response.changes and response.names_only):  # Or the rehearsal's says more.
                answer = response
    except TickwellError as error:
        change.complete(error, f"The calendars {', '.join(stored)} were stored" if stored else "")
        raise
    changes = (
        JobChange(read_job(each.before) if each.HasField("before") else None, read_job(each.after))
        for each in answer.changes
    )
    return Changes(tuple(c for c in changes if _settings(c.before) != _settings(c.after)), to_put)


def _present(client: BaseClient, specs: list[JobSpec]) -> Plan[dict[str, JobInfo]]:
    """The jobs of the specs that do not say all that matters, by each of their names."""
    names = []
    for index, spec in enumerate(specs):
        if spec.declared is None:
            with about("Job", spec.name, index):
                names.append(checked_name("job", spec.name))
    return _by_each_name((yield from job_calls.jobs_named(client, names)))


def _by_each_name(jobs: list[JobInfo]) -> dict[str, JobInfo]:
    return {name: job for job in jobs for name in (job.name, *job.former_names)}


def _refuse_idle(client: BaseClient, spec: JobSpec, present: Mapping[str, JobInfo]) -> Plan[None]:
    if spec.declared is not None or spec.accept_undeclared:
        return
    if job := present.get(spec.name):
        if job.declared is None and spec.overrides is not None:
            refuse_leaving_nothing(spec.name, job.options, spec.overrides)
    elif not thing_to_run(spec.overrides or {}):
        others = _by_each_name((yield from job_calls.jobs(client)))
        raise InvalidInput(
            f"there is no such job.{suggestion(spec.name, others)} To make it, give it a handler, "
            "a script, a command, an http request or a declaration.",
            field="job",
        )


def _edit_for(spec: JobSpec, present: Mapping[str, JobInfo]) -> api.JobEdit:
    edit = api.JobEdit(
        job=checked_name("job", spec.name), was=job_names("was", spec.was), paused=spec.paused
    )
    if spec.declared is not None:
        edit.declared.CopyFrom(checked(write_options(spec.declared)))
    if spec.overrides is not None:
        if spec.declared is None and spec.name in present:
            declared = present[spec.name].declared or {}
        else:
            declared = plain_options(edit.declared)
        overrides = completed(spec.overrides, declared)
        zone = "" if overrides.keys() & SCHEDULES else declared.get("zone", "")
        edit.values.CopyFrom(write_options(overrides, zone=zone))
        edit.set_fields.extend(fields_of(overrides))
        edit.reset_others = True
    return edit


def _settings(job: JobInfo | None) -> str:
    # As text, because to Python the arguments 1 and true are equal.
    return repr(job and (job.name, job.former_names, job.paused, job.declared, job.overrides))
