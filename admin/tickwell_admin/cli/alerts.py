"""`tickwell alerts`: the alerts themselves. Channels and rules have a module each."""

import click

from tickwell.unique_names import new_request_id
from tickwell.v1 import alerts_pb2 as pb
from tickwell.values.limits import LARGEST_ID, PAGE
from tickwell_admin.alert_terms import KIND_NAMES
from tickwell_admin.cli import alert_channels, alert_rules
from tickwell_admin.cli.flags import app_flags, client_flags, flag, request_id_flag
from tickwell_admin.cli.listing_group import ListingGroup
from tickwell_admin.cli.messages import as_json, shown_at
from tickwell_admin.cli.output import note, print_json, print_table, report, wants_json
from tickwell_admin.cli.session import connect
from tickwell_admin.paging import all_pages


@click.group(cls=ListingGroup)
def alerts() -> None:
    """List alerts, and set up their channels and rules. With no command, list the open ones."""


@alerts.command("list")
@flag("--closed", of="alerts", is_flag=True, help="List those that have closed.")
@flag("--muted", of="alerts", is_flag=True, help="Include those that a rule mutes.")
@flag("--limit", type=click.IntRange(1), default=100, show_default=True, help="The most to list.")
@app_flags
def list_alerts(closed: bool, muted: bool, limit: int) -> None:
    """List what needs attention, the newest first."""
    client = connect()
    request = pb.ListAlertsRequest(
        app=client.app or "", closed=closed, include_muted=muted, limit=min(limit + 1, PAGE)
    )
    found: list[pb.Alert] = []
    for page in all_pages(client, request, pb.ListAlertsResponse):
        if len(found := [*found, *page.alerts]) > limit:
            note(f"There are more than these {limit:,}. Raise --limit.")
            break
    if wants_json():
        return print_json([as_json(alert) for alert in found[:limit]])
    if not found:
        return note("No alert has closed lately." if closed else "Nothing needs attention.")
    print_table(
        [
            {
                "id": alert.id,
                "kind": KIND_NAMES.get(alert.kind, "?") + " (muted)" * alert.muted,
                "of": alert.node or f"{alert.app}/{alert.job}".rstrip("/"),
                "closed": shown_at(alert.closed_at_us),
                "run": alert.run_id or None,
                "what": alert.summary,
                "error": alert.detail,
            }
            for alert in found[:limit]
        ]
    )


@alerts.command()
@click.argument("alert_id", metavar="ID", type=click.IntRange(1, LARGEST_ID))
@request_id_flag
@client_flags
def dismiss(alert_id: int, request_id: str | None) -> None:
    """Close the alert of a failing job. Its next failure opens another."""
    request = pb.DismissAlertRequest(request_id=request_id or new_request_id(), id=alert_id)
    alert = connect().call(request, pb.DismissAlertResponse).alert
    report(as_json(alert), f"Alert {alert.id} of {alert.app}/{alert.job} is closed.")


for _command in (*alert_channels.COMMANDS, *alert_rules.COMMANDS):
    alerts.add_command(_command)
