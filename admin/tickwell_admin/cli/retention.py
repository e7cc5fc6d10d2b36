"""`tickwell retention`."""

import click

from tickwell.client import Retention
from tickwell.values.durations import format_duration
from tickwell.values.instants import MICROSECOND
from tickwell_admin.cli.flags import client_flags, flag, request_id_flag
from tickwell_admin.cli.listing_group import ListingGroup
from tickwell_admin.cli.output import print_fields, print_json, wants_json
from tickwell_admin.cli.quantities import duration
from tickwell_admin.cli.session import connect


@click.group(cls=ListingGroup)
def retention() -> None:
    """Show and set how long ended runs are kept. With no command, show it."""


@retention.command("list")
@client_flags
def list_retention() -> None:
    """Show how long ended runs are kept."""
    _print(connect().retention())


@retention.command("set")
@flag("--ended", metavar="TIME", callback=duration, help="For all but failed runs.")
@flag("--failed", metavar="TIME", callback=duration, help="For failed runs.")
@request_id_flag
@client_flags
def set_retention(ended: str | None, failed: str | None, request_id: str | None) -> None:
    """Set it for the cluster, in place of the nodes' flags. Older runs are soon deleted."""
    if ended is None and failed is None:
        raise click.UsageError("Give --ended, --failed or both.")
    _print(connect().set_retention(ended=ended, failed=failed, request_id=request_id))


@retention.command()
@request_id_flag
@client_flags
def reset(request_id: str | None) -> None:
    """Follow the leader's --retention and --failed-retention again."""
    _print(connect().set_retention(reset=True, request_id=request_id))


def _print(kept: Retention) -> None:
    if wants_json():
        return print_json(kept)
    print_fields(
        {
            f"{part} runs": format_duration(length // MICROSECOND)
            + ("" if part in kept.stored else " (the leader's flag)")
            for part, length in (("ended", kept.ended), ("failed", kept.failed))
        }
    )
