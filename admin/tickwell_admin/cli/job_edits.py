"""The commands of `tickwell jobs` that make, change and delete a job."""

from itertools import zip_longest
from typing import Any

import click

from tickwell.client import JobInfo
from tickwell.options.definitions import PROGRAMS, thing_to_run
from tickwell_admin.cli import output, times
from tickwell_admin.cli.diffs import option_lines, print_diff, print_job_change
from tickwell_admin.cli.flags import app_flags, flag, request_id_flag
from tickwell_admin.cli.job_flags import (
    change_flags,
    job_argument,
    option_flags,
    option_names,
    take_options,
)
from tickwell_admin.cli.job_views import next_tick_sentence
from tickwell_admin.cli.output import DRY_RUN, print_json, report, say, wants_json
from tickwell_admin.cli.session import connect_for_app, connect_for_job, split_name


@click.command()
@job_argument
@option_flags
@flag("--paused", of="job", is_flag=True, help="Make it paused.")
@change_flags
@app_flags
def create(job: str, paused: bool, **flags: Any) -> None:
    """Make a job without a deploy.

    It runs a declared job's --handler, or a --script, a --command or an --http request.

    \b
    Examples:
      tickwell jobs create shop/report_eu --handler report --every 1h --arguments '{"region": "eu"}'
      tickwell jobs create shop/vacuum --script vacuum.sh --cron '0 3 * * *' --zone UTC
    """
    options = take_options(flags)
    if not thing_to_run(options):
        raise click.UsageError("Say what the job runs: --handler, --script, --command or --http.")
    app, name = split_name(job)
    # A handler comes from an app that is there already; a program may be the first job of one.
    client = connect_for_app(app, must_exist="handler" in options)
    made = client.create_job(name, paused=paused or None, **flags, **options)
    _report(None, made, flags["dry_run"])


@click.command()
@job_argument
@option_flags
@flag("--without", metavar="OPTION,...", multiple=True, help="Take these options away.")
@change_flags
@app_flags
def edit(job: str, without: tuple[str, ...], **flags: Any) -> None:
    """Change a job. For a declared one, that overrides its code until it is reset.

    \b
    Examples:
      tickwell jobs edit backup --cron '30 4 * * *' -m 'Out of the way of the export'
      tickwell jobs edit backup --without timeout
    """
    client, name = connect_for_job(job)
    before = client.job(name)
    options = take_options(flags, before)
    removed: dict[str, Any] = dict.fromkeys(option_names(without))
    if both := options.keys() & removed.keys():
        raise click.UsageError(f"{min(both)} is both given and taken away. Keep one.")
    if not (options or removed):
        raise click.UsageError("Give something to change, such as --timeout 2h.")
    _report(before, client.edit_job(name, **flags | removed | options), flags["dry_run"])


@click.command()
@job_argument
@click.argument("options", metavar="[OPTION...]", nargs=-1)
@change_flags
@app_flags
def reset(job: str, options: tuple[str, ...], **flags: Any) -> None:
    """Drop overrides, so that the code's values hold. With no OPTION, drop them all."""
    client, name = connect_for_job(job)
    before = client.job(name)
    _report(before, client.reset_job(name, *option_names(options), **flags), flags["dry_run"])


@click.command()
@job_argument
@app_flags
def versions(job: str) -> None:
    """Show who changed a job, when and how."""
    client, name = connect_for_job(job)
    found = client.job_versions(name)
    if wants_json():
        return print_json(found)
    if not found:
        return output.note("It has no versions, since it has never been edited.")
    for version, earlier in zip_longest(found, found[1:]):
        heading = (
            f"Version {version.number}, {times.shown(version.created_at)}, by {version.author}"
        )
        print_diff(
            f"{heading}: {version.note}" if version.note else heading,
            option_lines(earlier.overrides if earlier else {}, version.overrides),
        )


@click.command()
@job_argument
@click.argument("version", type=int)
@change_flags
@app_flags
def rollback(job: str, version: int, **flags: Any) -> None:
    """Go back to one of a job's versions."""
    client, name = connect_for_job(job)
    before = client.job(name)
    _report(before, client.rollback(name, version, **flags), flags["dry_run"])


@click.command()
@job_argument
@flag("--force", is_flag=True, help="Even if it has unfinished runs. Waiting ones are cancelled.")
@request_id_flag
@app_flags
def delete(job: str, force: bool, request_id: str | None) -> None:
    """Delete a job that no executor declares."""
    client, name = connect_for_job(job)
    client.delete_job(name, force=force, request_id=request_id)
    report({"deleted": name}, f"Deleted {client.app}/{name}. Its ended runs are kept.")


COMMANDS = (create, edit, reset, versions, rollback, delete)


def _report(before: JobInfo | None, after: JobInfo, dry_run: bool) -> None:
    if wants_json():
        return print_json(after)
    if not print_job_change(before, after):
        return say("No change.")
    say((DRY_RUN if dry_run else "Saved.") + ("" if dry_run else next_tick_sentence(after)))
    if not after.offered:
        output.note(f"No executor can run it yet. {_executor_needed(after)}")


def _executor_needed(job: JobInfo) -> str:
    labels = " and these labels" if job.labels else ""
    if job.http:
        return f"It needs one with --allow-http for this URL{labels}."
    if job.options.keys() & PROGRAMS:
        return f"It needs one with --allow-scripts{labels}."
    return f"It needs one with the handler {job.handler or job.name}{labels}."
