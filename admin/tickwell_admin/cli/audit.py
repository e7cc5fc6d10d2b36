"""`tickwell audit`."""

from collections.abc import Iterator
from typing import Any

import click

from tickwell.client import AuditEntry
from tickwell.values.limits import PAGE
from tickwell_admin.audit_diff import Difference, differences
from tickwell_admin.cli import times
from tickwell_admin.cli.diffs import print_diff
from tickwell_admin.cli.flags import app_flags, flag, page_flags
from tickwell_admin.cli.output import note, print_json, print_table, wants_json
from tickwell_admin.cli.session import connect
from tickwell_admin.inert_text import one_line


@click.command()
@click.argument("subject", required=False)
@flag("--actor", metavar="NAME", help="Only what this user or token did.")
@flag("--action", metavar="METHOD", help="Only this kind of change, such as PauseJob.")
@flag("--since", metavar="WHEN", callback=times.instant, help="At or after this: '2h ago'.")
@flag("--before", metavar="WHEN", callback=times.instant, help="Before this.")
@flag("--diff", is_flag=True, help="Show each change in full, and not as a table.")
@page_flags
@app_flags
def audit(diff: bool, limit: int, cursor: str | None, **filters: Any) -> None:
    """Show who changed what, newest first.

    SUBJECT is the name of a job, run, user or other thing, as `backup` or `job:backup`.
    """
    client = connect()
    found: list[AuditEntry] = []
    while len(found) < limit:
        page = client.audit_page(limit=min(limit - len(found), PAGE), cursor=cursor, **filters)
        found += page.entries
        if not (cursor := page.next_cursor):
            break
    if wants_json():
        return print_json({"entries": found, "next_cursor": cursor})
    if not found:
        return note("No changes match." if any(filters.values()) else "No changes yet.")
    if diff:
        for entry in found:
            print_diff("  ".join(filter(None, _summary(entry).values())), _lines(entry))
    else:
        print_table([{**_summary(entry), "change": _gist(entry)} for entry in found])
    if cursor:
        note(f"There are more: add --cursor {cursor}")


def _summary(entry: AuditEntry) -> dict[str, str | None]:
    return {
        "when": times.shown(entry.at),
        "who": f"{entry.actor} (token)" if entry.by_token else entry.actor,
        "action": entry.action,
        "app": entry.app,
        "subject": entry.subject,
    }


def _gist(entry: AuditEntry) -> str:
    return "; ".join(_in_a_line(entry, each) for each in differences(entry, times.shown))


def _lines(entry: AuditEntry) -> Iterator[str]:
    for each in differences(entry, times.shown):
        yield from (
            [f"{each.field}:", *lines] if (lines := each.lines) else [_in_a_line(entry, each)]
        )


def _in_a_line(entry: AuditEntry, each: Difference) -> str:
    before, after = ("none" if text is None else text for text in (each.before, each.after))
    if entry.before is None or entry.after is None:
        return one_line(f"{each.field}: {after if entry.before is None else before}")
    return one_line(f"{each.field}: {before} -> {after}")
