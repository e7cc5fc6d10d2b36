"""`tickwell jobs`."""

from contextlib import suppress
from typing import Any

import click

from tickwell.errors import TickwellError
from tickwell_admin.cli import job_edits, times
from tickwell_admin.cli.arguments import arguments_argument, read_arguments
from tickwell_admin.cli.flags import app_flags, flag, request_id_flag
from tickwell_admin.cli.job_export import export
from tickwell_admin.cli.job_flags import job_argument
from tickwell_admin.cli.job_search import search
from tickwell_admin.cli.job_views import full_name, next_tick_sentence, print_job, print_jobs
from tickwell_admin.cli.listing_group import ListingGroup
from tickwell_admin.cli.output import (
    DRY_RUN,
    counted,
    note,
    print_json,
    report,
    say,
    wants_json,
)
from tickwell_admin.cli.run_views import report_new_run, wait_flags
from tickwell_admin.cli.session import connect, connect_for_job


@click.group(cls=ListingGroup)
def jobs() -> None:
    """List, show and change jobs. With no command, list them."""


@jobs.command("list")
@app_flags
def list_jobs() -> None:
    """List the jobs."""
    found = connect().jobs()
    if wants_json():
        return print_json(found)
    if not found:
        return note("No jobs. A job appears when an executor that declares it connects.")
    print_jobs(found)


@jobs.command()
@job_argument
@app_flags
def show(job: str) -> None:
    """Show a job's options, and which are overrides."""
    client, name = connect_for_job(job)
    found = client.job(name)
    if wants_json():
        return print_json(found)
    print_job(found)


@jobs.command()
@job_argument
@request_id_flag
@app_flags
def pause(job: str, request_id: str | None) -> None:
    """Stop a job's ticks and attempts. Its runs wait."""
    client, name = connect_for_job(job)
    paused = client.pause(name, request_id=request_id)
    report(paused, f"Paused {full_name(paused)}. Its runs wait until it is resumed.")


@jobs.command()
@job_argument
@request_id_flag
@app_flags
def resume(job: str, request_id: str | None) -> None:
    """Let a paused job go on. Missed ticks are not made up."""
    client, name = connect_for_job(job)
    resumed = client.resume(name, request_id=request_id)
    report(resumed, f"Resumed {full_name(resumed)}.{next_tick_sentence(resumed)}")


@jobs.command()
@job_argument
@arguments_argument
@request_id_flag
@wait_flags
@app_flags
def trigger(
    job: str, words: tuple[str, ...], request_id: str | None, wait: bool, timeout: str | None
) -> None:
    """Run a job now, beside its schedule. With no arguments, it gets the job's own."""
    arguments = read_arguments(words) if words else None
    client, name = connect_for_job(job)
    made = client.trigger(name, arguments, request_id=request_id)
    with suppress(TickwellError):  # The run is made, whether or not this can be told.
        if (why := client.get(made.id).wait) and why.reason.endswith("paused"):
            note(why.words)
    report_new_run(client, made, wait, timeout)


@jobs.command()
@job_argument
@flag(
    "--from", "start", required=True, metavar="WHEN", callback=times.bound, help="A date or time."
)
@flag(
    "--to",
    "end",
    metavar="WHEN",
    callback=times.bound,
    help="Through this.  [default: now]",
)
@flag("--dry-run", is_flag=True, help="Only list the ticks.")
@request_id_flag
@app_flags
def backfill(job: str, **flags: Any) -> None:
    """Make a run for each past tick of a range.

    Both ends are included, and a date is that whole day in the job's zone. A tick that has had a
    run gets another.

    \b
    Example:
      tickwell jobs backfill report --from 2025-03-01 --to 2025-03-07 --dry-run
    """
    client, name = connect_for_job(job)
    done = client.backfill(name, **flags)
    if wants_json():
        return print_json(done)
    if not done.ticks:
        return say("The job has no past tick in that range.")
    if done.runs:
        first, last = (times.shown_as_tick(done.ticks[end]) for end in (0, -1))
        return say(f"Made {counted(len(done.runs), 'run')}, due from {first} to {last}.")
    for tick in done.ticks:
        say(times.shown_as_tick(tick))
    note(f"That would make {counted(len(done.ticks), 'run')}. {DRY_RUN}")


for _command in (*job_edits.COMMANDS, export, search):
    jobs.add_command(_command)
