"""`tickwell runs count` and `runs errors`."""

from typing import Any

import click

from tickwell_admin.cli import times
from tickwell_admin.cli.flags import app_flags, flag
from tickwell_admin.cli.output import note, print_fields, print_json, print_table, wants_json
from tickwell_admin.cli.run_filters import connect_for_filter, filter_flags


@click.command()
@filter_flags
@app_flags
def count(**flags: Any) -> None:
    """Count runs by state. A count that stopped early ends in +."""
    client, filters = connect_for_filter(flags)
    counts = client.count_runs(**filters)
    if wants_json():
        return print_json(counts)
    print_fields({state: str(number) for state, number in counts.items()})


@click.command()
@filter_flags
@flag("--cursor", metavar="CURSOR", help="Go on to earlier failures.")
@app_flags
def errors(cursor: str | None, **flags: Any) -> None:
    """Group the failed runs that have not been retried by their errors."""
    client, filters = connect_for_filter(flags)
    filters["not_retried"] = True
    found = client.error_groups(cursor=cursor, **filters)
    if wants_json():
        return print_json(found)
    rows = [
        {
            "group": group.id,
            "runs": group.runs,
            "job": f"{group.example.app}/{group.example.job}"
            + (f" and {group.jobs - 1} more" if group.jobs > 1 else ""),
            "last": times.distance(group.last_ended_at),
            "error": group.pattern,
        }
        for group in found.groups
    ]
    if rows:
        print_table(rows)
        note("To retry a group: tickwell runs retry --all --error-group ID")
    if found.next_cursor:
        note(f"There are earlier failures to look at: add --cursor {found.next_cursor}")
    elif not rows:
        note("No failed run is waiting for a retry.")
