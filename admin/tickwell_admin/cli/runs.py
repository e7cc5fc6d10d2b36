"""`tickwell runs`."""

from datetime import datetime
from typing import Any

import click

from tickwell.client import Effect, Run
from tickwell.values.limits import PAGE
from tickwell_admin.cli.flags import app_flags, flag, page_flags, request_id_flag
from tickwell_admin.cli.listing_group import ListingGroup
from tickwell_admin.cli.output import counted, note, print_json, report, wants_json
from tickwell_admin.cli.quantities import duration
from tickwell_admin.cli.run_counts import count, errors
from tickwell_admin.cli.run_filters import (
    check_one_or_all,
    connect_for_filter,
    filter_flags,
    one_or_all,
)
from tickwell_admin.cli.run_views import (
    print_run,
    print_runs,
    report_new_run,
    timeout_flag,
    wait_and_print,
    wait_flags,
)
from tickwell_admin.cli.session import connect_for_run, run_argument
from tickwell_admin.cli.times import instant


@click.group(cls=ListingGroup)
def runs() -> None:
    """List, show and change runs. With no command, list them.

    RUN is a run's id, or its job together with --key.
    """


@runs.command("list")
@filter_flags
@page_flags
@app_flags
def list_runs(limit: int, cursor: str | None, **flags: Any) -> None:
    """List runs, the most recently made first."""
    client, filters = connect_for_filter(flags)
    found: list[Run] = []
    while len(found) < limit:
        page = client.runs_page(limit=min(limit - len(found), PAGE), cursor=cursor, **filters)
        found += page.runs
        if not (cursor := page.next_cursor):
            break
    if wants_json():
        return print_json({"runs": found, "next_cursor": cursor})
    if not found:
        return note("No runs match." if any(flags.values()) else "No runs.")
    print_runs(found)
    if cursor:
        note(f"There are more: add --cursor {cursor}")


@runs.command()
@run_argument
@app_flags
def show(run: str, key: str | None) -> None:
    """Show a run, and its attempts or shards."""
    client, run = connect_for_run(run, key)
    print_run(client, client.get(run, key=key))


@runs.command()
@run_argument
@timeout_flag
@app_flags
def wait(run: str, key: str | None, timeout: str | None) -> None:
    """Wait for a run to end. Exit with 1 unless it succeeds."""
    client, run = connect_for_run(run, key)
    wait_and_print(client, run, key, timeout)


@runs.command()
@one_or_all
@request_id_flag
@app_flags
def cancel(run: str | None, every: bool, request_id: str | None, **flags: Any) -> None:
    """Start no further attempt of a run. Exit with 1 unless it was waiting.

    With --all, cancel those that match; by default, the waiting ones.
    """
    check_one_or_all(run, every, flags)
    if run is None:
        return _cancel_all(flags, request_id, kill=False)
    client, run = connect_for_run(run, key := flags["key"])
    effect = client.cancel(run, key=key, request_id=request_id)
    _report_effect(
        effect,
        run,
        key,
        "That attempt is left to finish, and no other will start. `runs kill` stops it.",
    )


@runs.command()
@one_or_all
@request_id_flag
@app_flags
def kill(run: str | None, every: bool, request_id: str | None, **flags: Any) -> None:
    """Cancel a run, and stop its running attempt. Exit with 1 if it had ended.

    With --all, do so to those that match, waiting or running.
    """
    check_one_or_all(run, every, flags)
    if run is None:
        return _cancel_all(flags, request_id, kill=True)
    client, run = connect_for_run(run, key := flags["key"])
    effect = client.kill(run, key=key, request_id=request_id)
    if effect == "already_started":
        return report({"effect": effect}, "It is being stopped. `runs wait` waits for its end.")
    _report_effect(effect, run, key, "")


@runs.command()
@one_or_all
@flag("--delay", metavar="TIME", callback=duration, help="Due this long from now.")
@flag("--at", metavar="WHEN", callback=instant, help="Due at this time, which needs a zone.")
@request_id_flag
@app_flags
def reschedule(
    run: str | None,
    every: bool,
    delay: str | None,
    at: datetime | None,
    request_id: str | None,
    **flags: Any,
) -> None:
    """Move a waiting run, or all that match. Exit with 1 if RUN was not waiting."""
    if (delay is None) == (at is None):
        raise click.UsageError("Give the new time with either --delay or --at.")
    check_one_or_all(run, every, flags)
    if run is None:
        client, filters = connect_for_filter(flags)
        done = client.reschedule_all(delay=delay, at=at, request_id=request_id, **filters)
        left = f" Left {done.would_expire:,} that would have expired." * bool(done.would_expire)
        return report(done, f"Rescheduled {counted(done.rescheduled, 'run')}.{left}")
    client, run = connect_for_run(run, key := flags["key"])
    effect = client.reschedule(run, key=key, delay=delay, at=at, request_id=request_id)
    _report_effect(effect, run, key, "It was not moved.")


@runs.command()
@one_or_all
@request_id_flag
@wait_flags
@app_flags
def retry(
    run: str | None,
    every: bool,
    request_id: str | None,
    wait: bool,
    timeout: str | None,
    **flags: Any,
) -> None:
    """Make a new run from an ended one, or from all that match: by default, the failed ones.

    \b
    Examples:
      tickwell runs retry 42
      tickwell runs retry --all --job charge_card --due-from '2h ago'
    """
    if run is None:
        if not every or wait or timeout:
            raise click.UsageError("Name one RUN; or give --all, which cannot --wait.")
        client, filters = connect_for_filter(flags)
        retried = client.retry_all(request_id=request_id, **filters)
        return report({"retried": retried}, f"Retried {counted(retried, 'run')}.")
    check_one_or_all(run, every, flags)
    client, run = connect_for_run(run, key := flags["key"])
    report_new_run(client, client.retry(run, key=key, request_id=request_id), wait, timeout)


def _cancel_all(flags: dict[str, Any], request_id: str | None, *, kill: bool) -> None:
    client, filters = connect_for_filter(flags)
    done = client.cancel_all(kill=kill, request_id=request_id, **filters)
    fate = "being stopped" if kill else "left to finish"
    started = f" Already started, and {fate}: {done.already_started:,}."
    report(
        done, f"Cancelled {counted(done.cancelled, 'run')}.{started * bool(done.already_started)}"
    )


def _report_effect(effect: Effect, run: str, key: str | None, if_started: str) -> None:
    name = f"run {run}" if key is None else f"run of {run} with the key {key!r}"
    subject = f"R{name[1:]}" if key is None else f"The {name}"
    sentence = {
        "already_started": f"{subject} has already started. {if_started}",
        "already_ended": f"{subject} has already ended.",
        "not_found": f"There is no {name}.",
    }.get(effect)
    report({"effect": effect}, sentence or f"{subject} is {effect}.")
    click.get_current_context().exit(1 if sentence else 0)


runs.add_command(count)
runs.add_command(errors)
