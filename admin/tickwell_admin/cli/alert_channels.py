"""The commands of `tickwell alerts` for channels."""

import sys

import click

from tickwell.unique_names import new_request_id
from tickwell.v1 import alerts_pb2 as pb
from tickwell.values.text import storable
from tickwell_admin.alert_terms import CHANNEL_TEST
from tickwell_admin.cli.flags import client_flags, flag, request_id_flag
from tickwell_admin.cli.messages import as_json, shown_at
from tickwell_admin.cli.output import note, print_json, print_table, report, wants_json
from tickwell_admin.cli.session import connect


@click.command()
@client_flags
def channels() -> None:
    """List the channels, and how each fares."""
    found = connect().call(pb.ListAlertChannelsRequest(), pb.ListAlertChannelsResponse).channels
    if wants_json():
        return print_json([as_json(channel) for channel in found])
    if not found:
        return note("No channels, so nobody is told. Add one with `tickwell alerts add-channel`.")
    print_table(
        [
            {
                "name": channel.name,
                "service": channel.service,
                "address": channel.address,
                "hears of": "rules that name it" if channel.only_when_named else "everything",
                "last sent": shown_at(channel.last_sent_at_us),
                "pending": channel.pending or None,
                "last error": channel.last_error,
            }
            for channel in found
        ]
    )


@click.command()
@click.argument("name", type=storable)
@click.argument("channel_url", metavar="[URL | -]", type=storable, default="")
@click.option(
    "--only-when-named/--everything",
    default=None,
    envvar="TICKWELL_ONLY_WHEN_NAMED",
    help="Whether it hears only of alerts whose rules name it.  [default: everything]",
)
@request_id_flag
@client_flags
def add_channel(
    name: str, channel_url: str, only_when_named: bool | None, request_id: str | None
) -> None:
    """Make or change a channel, from an Apprise URL. With -, read the URL from standard input.

    \b
    Examples:
      tickwell alerts add-channel mail 'mailtos://bot:PASSWORD@example.com?to=ops@example.com'
      tickwell alerts add-channel hook jsons://example.com/alerts
      tickwell alerts add-channel shop dingtalk://SECRET@TOKEN --only-when-named
    """
    request = pb.PutAlertChannelRequest(
        request_id=request_id or new_request_id(),
        name=name,
        url=storable(sys.stdin.read()) if channel_url == "-" else channel_url,
        only_when_named=only_when_named,
    )
    channel = connect().call(request, pb.PutAlertChannelResponse).channel
    saved = f"Saved the channel {channel.name} ({channel.service})."
    report(as_json(channel), f"{saved} Try it with `tickwell alerts test {channel.name}`.")


@click.command()
@click.argument("name", type=storable)
@request_id_flag
@client_flags
def delete_channel(name: str, request_id: str | None) -> None:
    """Delete a channel, and the messages that wait for it."""
    request = pb.DeleteAlertChannelRequest(request_id=request_id or new_request_id(), name=name)
    connect().call(request, pb.DeleteAlertChannelResponse)
    report({"name": name}, f"Deleted the channel {name}.")


@click.command()
@click.argument("name", type=storable)
@flag("--to", of="test", type=storable, metavar="ADDRESS", help="For mail: send to this address.")
@client_flags
def test(name: str, to: str | None) -> None:
    """Send a message through a channel now."""
    request = pb.TestAlertChannelRequest(name=name, email=to or "")
    answer = connect().call(request, pb.TestAlertChannelResponse, hold=CHANNEL_TEST)
    if answer.error:
        raise click.ClickException(f"The message did not go. {answer.error}")
    report(as_json(answer), f"Sent a message through {name}.")


COMMANDS = (channels, add_channel, delete_channel, test)
