"""`tickwell apply`."""

from pathlib import Path

import click

from tickwell.client import Changes, Client, JobSpec
from tickwell.errors import InvalidInput, TickwellError
from tickwell.executor.loading import load_app
from tickwell.options.definitions import plain_options
from tickwell_admin.cli.diffs import print_calendar_change, print_job_change
from tickwell_admin.cli.flags import app_flags, shared_values
from tickwell_admin.cli.job_file import AppSpec, read_job_file
from tickwell_admin.cli.job_flags import change_flags
from tickwell_admin.cli.output import DRY_RUN, counted, print_json, say, wants_json
from tickwell_admin.cli.session import connect


@click.command()
@click.argument("source", metavar="FILE|MODULE:APP")
@change_flags
@app_flags
def apply(source: str, note: str, dry_run: bool, request_id: str | None) -> None:
    """Make jobs what a file or an app's code says, and show what changes.

    FILE is YAML or JSON, as `tickwell jobs export` writes it; - is standard input. Jobs that it
    does not name are left alone. If one job is refused, none is applied.

    \b
    Examples:
      tickwell apply shop.yaml --dry-run
      tickwell apply shop.jobs:app
    """
    specs = [_declarations(source)] if _is_code(source) else read_job_file(source)
    clients = [connect(_app_of(spec, source)) for spec in specs]

    def send(client: Client, spec: AppSpec, dry_run: bool) -> Changes:
        try:
            return client.apply_jobs(
                spec.jobs,
                calendars=spec.calendars,
                note=note,
                dry_run=dry_run,
                request_id=request_id,
            )
        except TickwellError as error:
            if line := spec.line_of(error):
                error.args = (f"{source}, line {line}: {error}",)
            raise

    if len(specs) > 1 and not dry_run:  # Each app is a transaction of its own.
        for client, spec in zip(clients, specs, strict=True):
            send(client, spec, dry_run=True)
    applied = {}
    for client, spec in zip(clients, specs, strict=True):
        applied[client.app] = changes = send(client, spec, dry_run)
        if not wants_json():
            _print_changes(client.app, changes)
    if wants_json():
        return print_json(applied)
    say(_summary(list(applied.values()), dry_run))


def _is_code(source: str) -> bool:
    path = Path(source)
    is_file = source == "-" or path.suffix.lower() in (".yaml", ".yml", ".json")
    return path.suffix == ".py" or not (is_file or (path.exists() and not path.is_dir()))


def _declarations(target: str) -> AppSpec:
    app = load_app(target)
    jobs = [
        JobSpec(job.name, declared=plain_options(job.definition), was=job.was)
        for job in app.jobs.values()
    ]
    return AppSpec(app.name, jobs)


def _app_of(spec: AppSpec, source: str) -> str:
    flagged: str | None = shared_values().get("app")
    if spec.app and flagged and spec.app != flagged:
        raise InvalidInput(
            f"{source} is for the app {spec.app!r}, but --app or TICKWELL_APP is {flagged!r}. "
            "Change one of them."
        )
    if not (app := spec.app or flagged):
        raise InvalidInput(f"{source} names no app. Start it with `app: shop`, or give --app.")
    return app


def _print_changes(app: str | None, changes: Changes) -> None:
    for calendar in changes.calendars:
        print_calendar_change(app, calendar)
    for job in changes.jobs:
        print_job_change(job.before, job.after)


def _summary(applied: list[Changes], dry_run: bool) -> str:
    if not any(applied):
        return "No change."
    counts = {
        "job": sum(len(each.jobs) for each in applied),
        "calendar": sum(len(each.calendars) for each in applied),
    }
    what = " and ".join(counted(number, noun) for noun, number in counts.items() if number)
    return f"That would change {what}. {DRY_RUN}" if dry_run else f"Changed {what}."
