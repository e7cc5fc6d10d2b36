"""`tickwell apps`."""

import click

from tickwell_admin.cli.flags import client_flags, flag, request_id_flag
from tickwell_admin.cli.listing_group import ListingGroup
from tickwell_admin.cli.output import note, print_json, print_table, report, wants_json
from tickwell_admin.cli.session import connect, connect_for_app


@click.group(cls=ListingGroup)
def apps() -> None:
    """List, pause, resume and set up apps. With no command, list them."""


@apps.command("list")
@client_flags
def list_apps() -> None:
    """List the apps."""
    found = connect().apps()
    if wants_json():
        return print_json(found)
    if not found:
        return note("No apps. An app appears with its first job.")
    print_table(
        [
            {
                "app": app.name,
                "state": "paused" if app.paused else "active",
                "new schedules": "paused" if app.pause_new_schedules else "active",
            }
            for app in found
        ]
    )


@apps.command()
@click.argument("app")
@request_id_flag
@client_flags
def pause(app: str, request_id: str | None) -> None:
    """Pause all of an app's jobs, later ones included."""
    paused = connect_for_app(app, must_exist=True).pause_app(request_id=request_id)
    report(paused, f"Paused the app {app}. Its runs wait until it is resumed.")


@apps.command()
@click.argument("app")
@request_id_flag
@client_flags
def resume(app: str, request_id: str | None) -> None:
    """End an app's pause. Missed ticks are not made up."""
    resumed = connect_for_app(app, must_exist=True).resume_app(request_id=request_id)
    report(resumed, f"Resumed the app {app}. Jobs that were paused one by one stay paused.")


@apps.command("set")
@click.argument("app")
@flag(
    "--new-schedules",
    type=click.Choice(["paused", "active"], case_sensitive=False),
    required=True,
    help="How a job starts when it gets its first schedule.",
)
@request_id_flag
@client_flags
def set_up(app: str, new_schedules: str, request_id: str | None) -> None:
    """Change an app's settings, even before its first deploy."""
    changed = connect(app).pause_new_schedules(new_schedules == "paused", request_id=request_id)
    report(changed, f"New schedules of the app {app} start {new_schedules}.")
