"""`tickwell jobs export`: writes what `job_file` reads."""

from typing import Any

import click

from tickwell.client import JobInfo
from tickwell.errors import NotFound, PermissionDenied
from tickwell.options.definitions import thing_to_run
from tickwell.options.forms import made, to_plain
from tickwell.options.parts import Calendar
from tickwell_admin.cli.flags import app_flags
from tickwell_admin.cli.job_views import full_name
from tickwell_admin.cli.output import note, print_json, wants_json
from tickwell_admin.cli.session import connect, connect_for_job
from tickwell_admin.cli.yaml_text import dump_all


@click.command()
@click.argument("names", metavar="[[APP/]JOB...]", nargs=-1)
@app_flags
def export(names: tuple[str, ...]) -> None:
    """Print jobs and their calendars as a file for `tickwell apply`.

    With no JOB, it has all that the token reaches, or those of --app.

    \b
    Example:
      tickwell jobs export --app shop > shop.yaml
    """
    if names:
        jobs = [client.job(name) for client, name in map(connect_for_job, names)]
        apps = sorted({job.app for job in jobs})
    else:
        client = connect()
        # A job that was only ever submitted to has nothing to carry.
        jobs = [job for job in client.jobs() if job.declared is not None or job.overrides]
        apps = [client.app] if client.app else [app.name for app in client.apps()]
    if hidden := [full_name(job) for job in jobs if job.program_hidden]:
        raise PermissionDenied(
            f"Only an administrator may read the program of {', '.join(hidden)}. "
            "Use an administrator's token, or name the other jobs."
        )
    documents = [_document(app, [job for job in jobs if job.app == app], not names) for app in apps]
    if not (documents := [each for each in documents if each.keys() != {"app"}]):
        raise NotFound("There are no jobs to export. `tickwell apps` lists the apps.")
    if wants_json():
        return print_json(documents if len(documents) > 1 else documents[0])
    click.echo(dump_all(documents).encode(), nl=False)  # A job file is UTF-8 on every system.


def _document(app: str, jobs: list[JobInfo], all_calendars: bool) -> dict[str, Any]:
    used = {
        made(Calendar, options["calendar"]).name
        for job in jobs
        for options in (job.options, job.declared or {})
        if "calendar" in options
    }
    calendars = connect(app).calendars() if all_calendars or used else {}
    if any(job.app_paused for job in jobs):
        note(f"The app {app} is paused, so the file does not say which of its jobs are.")
    sections = {
        "calendars": {
            name: to_plain(each)
            for name, each in calendars.items()
            if all_calendars or name in used
        },
        "jobs": {job.name: _entry(job) for job in jobs},
    }
    return {"app": app} | {name: section for name, section in sections.items() if section}


def _entry(job: JobInfo) -> dict[str, Any]:
    entry: dict[str, Any] = {}
    if job.declared is not None:
        entry["declared"] = job.declared | (
            {"was": [*job.former_names]} if job.former_names else {}
        )
    elif not thing_to_run(job.overrides):
        entry["declared"] = None  # Or `apply` would take it for a misspelt name.
    for name, value in job.overrides.items():
        if name == "script" and job.script:
            entry["language"], value = job.script.language, job.script.source
        entry[name] = value
    if job.paused and not job.app_paused:
        entry["paused"] = True
    return entry
