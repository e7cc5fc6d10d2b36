"""`tickwell jobs`."""

import click

from tickwell.client import JobInfo, RetryInfo
from tickwell.client.job_calls import zone_or_utc
from tickwell_admin.cli import times
from tickwell_admin.cli.arguments import arguments_argument, read_arguments
from tickwell_admin.cli.flags import app_flags, request_id_flag
from tickwell_admin.cli.listing_group import ListingGroup
from tickwell_admin.cli.output import (
    note,
    print_fields,
    print_json,
    print_table,
    report,
    wants_json,
)
from tickwell_admin.cli.run_views import report_new_run, wait_flags
from tickwell_admin.cli.session import connect, connect_for_job

_job_argument = click.argument("job", metavar="[APP/]JOB")


@click.group(cls=ListingGroup)
def jobs() -> None:
    """List, show, pause, resume and trigger jobs. With no command, list them."""


@jobs.command("list")
@app_flags
def list_jobs() -> None:
    """List the jobs."""
    found = connect().jobs()
    if wants_json():
        return print_json(found)
    if not found:
        return note("No jobs. A job appears when an executor that declares it connects.")
    print_table(
        [
            {
                "job": _name(job),
                "state": _state(job),
                "schedule": _schedule(job),
                "next tick": times.shown_with_distance(job.next_tick_at),
                "error": job.problem,
            }
            for job in found
        ]
    )


@jobs.command()
@_job_argument
@app_flags
def show(job: str) -> None:
    """Show a job's schedule and policies."""
    client, name = connect_for_job(job)
    found = client.job(name)
    if wants_json():
        return print_json(found)
    tick = found.next_tick_at and found.next_tick_at.astimezone(zone_or_utc(found.zone))
    print_fields(
        {
            "job": _name(found),
            "description": found.description,
            "state": _state(found),
            "problem": found.problem,
            "schedule": _schedule(found),
            "in words": found.schedule_words,
            "next tick": tick and f"{times.shown_as_tick(tick)} ({times.distance(tick)})",
            "retry": _retry(found.retry),
            "timeout": times.length(found.timeout),
            "created": times.shown_with_distance(found.created_at),
        }
    )


@jobs.command()
@_job_argument
@request_id_flag
@app_flags
def pause(job: str, request_id: str | None) -> None:
    """Stop a job's ticks and attempts. Its runs wait."""
    client, name = connect_for_job(job)
    paused = client.pause(name, request_id=request_id)
    report(paused, f"Paused {_name(paused)}. Its runs wait until it is resumed.")


@jobs.command()
@_job_argument
@request_id_flag
@app_flags
def resume(job: str, request_id: str | None) -> None:
    """Let a paused job go on. Missed ticks are not made up."""
    client, name = connect_for_job(job)
    resumed = client.resume(name, request_id=request_id)
    tick = times.shown_with_distance(resumed.next_tick_at)
    report(resumed, f"Resumed {_name(resumed)}." + (f" Its next tick is {tick}." if tick else ""))


@jobs.command()
@_job_argument
@arguments_argument
@request_id_flag
@wait_flags
@app_flags
def trigger(
    job: str, words: tuple[str, ...], request_id: str | None, wait: bool, timeout: str | None
) -> None:
    """Run a job now, beside its schedule."""
    arguments = read_arguments(words)
    client, name = connect_for_job(job)
    report_new_run(client, client.trigger(name, arguments, request_id=request_id), wait, timeout)


def _name(job: JobInfo) -> str:
    return f"{job.app}/{job.name}"


def _state(job: JobInfo) -> str:
    finished = bool(job.cron) and not (job.next_tick_at or job.paused or job.problem)
    flags = {
        "paused": job.paused,
        "broken": job.problem,
        "finished": finished,
        "no executor": not job.offered,
    }
    return ", ".join(word for word, holds in flags.items() if holds) or "ready"


def _schedule(job: JobInfo) -> str | None:
    if job.every:
        return f"every {times.length(job.every)}"
    return f"{job.cron} ({job.zone})" if job.zone else job.cron


def _retry(policy: RetryInfo | None) -> str:
    if policy is None:
        return "the default"
    if policy.attempts == 1:
        return "never"
    waits = ", ".join(str(times.length(each)) for each in policy.delays[: policy.attempts - 1])
    text = f"{policy.attempts} attempts, after {'about ' if policy.jitter else ''}{waits}"
    if policy.attempts - 1 > len(policy.delays) and policy.factor > 1:
        text += f", then x{policy.factor:g} up to {times.length(policy.max_delay)}"
    return text
