"""`tickwell calendars`."""

from typing import Any

import click

from tickwell.client import Client
from tickwell.errors import NotFound
from tickwell.options.dates import date_ranges, days
from tickwell.options.parts import Calendar
from tickwell.values.text import quoted, suggestion
from tickwell_admin.cli.diffs import print_calendar_change
from tickwell_admin.cli.flags import app_flags, dry_run_flag, flag, request_id_flag
from tickwell_admin.cli.listing_group import ListingGroup
from tickwell_admin.cli.output import (
    DRY_RUN,
    note,
    print_fields,
    print_json,
    print_table,
    report,
    wants_json,
)
from tickwell_admin.cli.session import connect, connect_for_app, split_name
from tickwell_admin.cli.user_files import read_dates

_name_argument = click.argument("calendar", metavar="[APP/]NAME")


@click.group(cls=ListingGroup)
def calendars() -> None:
    """List, show, put and delete named calendars. With no command, list them."""


@calendars.command("list")
@app_flags
def list_calendars() -> None:
    """List the named calendars."""
    client = connect()
    apps = [client.app] if client.app else [app.name for app in client.apps()]
    found = {app: connect(app).calendars() for app in apps}
    if wants_json():
        return print_json(found)
    rows = [
        {
            "calendar": f"{app}/{name}",
            "country": each.country,
            "days off": len(each.days_off),
            "working days": len(each.working_days),
            "last date": max((*each.days_off, *each.working_days), default=None),
        }
        for app, named in found.items()
        for name, each in named.items()
    ]
    if not rows:
        return note("No named calendars. A country's needs none: give a job --calendar CN.")
    print_table(rows)


@calendars.command()
@_name_argument
@app_flags
def show(calendar: str) -> None:
    """Show a calendar's dates."""
    client, name = _connect(calendar)
    known = client.calendars()
    if name not in known:
        raise NotFound(
            f"App {client.app!r} has no calendar {quoted(name)}.{suggestion(name, known)}"
        )
    found = known[name]
    if wants_json():
        return print_json(found)
    print_fields(
        {
            "calendar": f"{client.app}/{name}",
            "country": found.country or "none, so weekends are working days",
            "days off": "\n".join(date_ranges(found.days_off)),
            "working days": "\n".join(date_ranges(found.working_days)),
        }
    )


@calendars.command()
@_name_argument
@flag("--country", metavar="CODE", help="Start from its weekends and holidays: CN, US-CA.")
@flag("--days-off", metavar="DATE,...", multiple=True, help="A range is 2030-10-01..2030-10-07.")
@flag("--days-off-file", metavar="FILE", help="Text or CSV, with a date or a range on each line.")
@flag("--working-days", metavar="DATE,...", multiple=True, help="Worked although they are off.")
@flag("--working-days-file", metavar="FILE", help="The same, from a file.")
@dry_run_flag
@request_id_flag
@app_flags
def put(
    calendar: str, country: str | None, dry_run: bool, request_id: str | None, **flags: Any
) -> None:
    """Make a calendar, or replace the whole of one.

    \b
    Example:
      tickwell calendars put shop/office --country DE-BY --days-off 2030-12-24..2030-12-31
    """
    dates: dict[str, Any] = {}
    for part in ("days_off", "working_days"):
        file = flags[f"{part}_file"]
        dates[part] = [*days(part, ",".join(flags[part])), *(read_dates(file) if file else ())]
    client, name = _connect(calendar)
    wanted = {name: Calendar(country=country, **dates)}
    changes = client.apply_jobs([], calendars=wanted, dry_run=dry_run, request_id=request_id)
    if changes and not wants_json():
        print_calendar_change(client.app, changes.calendars[0])
    report(wanted[name], "No change." if not changes else DRY_RUN if dry_run else "Saved.")


@calendars.command()
@_name_argument
@request_id_flag
@app_flags
def delete(calendar: str, request_id: str | None) -> None:
    """Delete a calendar that no job names."""
    client, name = _connect(calendar)
    client.delete_calendar(name, request_id=request_id)
    report({"deleted": name}, f"Deleted the calendar {client.app}/{name}.")


def _connect(calendar: str) -> tuple[Client, str]:
    app, name = split_name(calendar)
    return connect_for_app(app), name
