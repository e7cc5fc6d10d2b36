"""`tickwell executors`."""

import time

import click

from tickwell.client import Client, ExecutorInfo
from tickwell.errors import InvalidInput, NotFound
from tickwell.values.text import quoted, suggestion
from tickwell_admin.cli.flags import app_flags, flag, request_id_flag
from tickwell_admin.cli.listing_group import ListingGroup
from tickwell_admin.cli.output import counted, note, print_json, report, say, wants_json
from tickwell_admin.cli.session import connect
from tickwell_admin.cli.status import print_executors

_LOOK_EVERY = 0.5  # Seconds.


@click.group(cls=ListingGroup)
def executors() -> None:
    """List, show and drain executors. With no command, list them."""


@executors.command("list")
@app_flags
def list_executors() -> None:
    """List the executors."""
    found = _live(connect())
    return print_json(found) if wants_json() else print_executors(found)


@executors.command()
@click.argument("name")
@app_flags
def show(name: str) -> None:
    """Show an executor and its handlers."""
    client, executor = _connect_for(name)
    handlers = client.handlers(name)
    if wants_json():
        return print_json({"executor": executor, "handlers": handlers})
    print_executors([executor])
    say("\n" + ("\n".join(handlers) or "It declares no job."))


@executors.command()
@click.argument("name")
@flag("--wait", is_flag=True, help="Wait until its attempts have ended.")
@request_id_flag
@app_flags
def drain(name: str, wait: bool, request_id: str | None) -> None:
    """Give an executor no more work. What it is running goes on."""
    client, _ = _connect_for(name)
    running = client.drain(name, request_id=request_id)
    if wait and running:
        note(f"Waiting for {counted(running, 'attempt')} to end.")
    while wait and running:
        time.sleep(_LOOK_EVERY)
        running = sum(each.running for each in _live(client) if each.name == name)
    holds = counted(running, "attempt")
    report({"running": running}, f"{name} gets no more work until it is resumed. It holds {holds}.")


@executors.command()
@click.argument("name")
@request_id_flag
@app_flags
def resume(name: str, request_id: str | None) -> None:
    """Give a drained executor work again."""
    running = _connect_for(name)[0].drain(name, undo=True, request_id=request_id)
    report({"running": running}, f"{name} gets work again.")


def _live(client: Client) -> list[ExecutorInfo]:
    return [each for each in client.status().executors if client.app in (None, each.app)]


def _connect_for(name: str) -> tuple[Client, ExecutorInfo]:
    live = _live(connect())
    if not (named := [each for each in live if each.name == name]):
        advice = suggestion(name, [each.name for each in live])
        raise NotFound(
            f"There is no executor {quoted(name)}.{advice or ' `tickwell executors` lists them.'}",
            field="executor",
        )
    if len(named) > 1:
        raise InvalidInput(
            f"Several apps have an executor {quoted(name)}. Give --app.", field="app"
        )
    return connect(named[0].app), named[0]
