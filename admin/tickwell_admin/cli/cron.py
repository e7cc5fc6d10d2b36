"""`tickwell cron`."""

import click

from tickwell.errors import InvalidInput
from tickwell.options.table import OPTIONS
from tickwell_admin.cli import times
from tickwell_admin.cli.flags import app_flags, flag
from tickwell_admin.cli.output import print_json, say, wants_json
from tickwell_admin.cli.session import connect


@click.command()
@click.argument("fields", metavar="EXPRESSION", nargs=-1, required=True)
@flag("--zone", "-z", metavar="ZONE", help="Such as Asia/Shanghai. It is never guessed.")
@flag("--calendar", metavar="NAME", help=OPTIONS["calendar"].help)
@flag("--count", "-n", type=int, default=5, show_default=True, metavar="N", help="How many ticks.")
@flag("--after", metavar="WHEN", help="Ticks after this time, and not after now.")
@app_flags
def cron(
    fields: tuple[str, ...], zone: str | None, calendar: str | None, count: int, after: str | None
) -> None:
    """Explain a cron expression and show its next ticks, as the node will make them.

    Five fields are Unix cron, and six or seven are Quartz. Quote the expression, or the shell
    turns each * into file names.

    \b
    Example:
      tickwell cron '0 9 * * MON' --zone Europe/Berlin
    """
    try:
        start = None if after is None else times.parse_instant(after, zone)
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="'--after'") from None
    client = connect()
    try:
        ticks = client.preview(
            " ".join(fields), zone=zone, calendar=calendar, after=start, count=count
        )
    except InvalidInput as error:
        if error.field == "calendar" and "app's calendars" in str(error) and not client.app:
            raise InvalidInput(f"{error} For a named calendar, give --app.") from None
        if error.field != "zone" or zone:
            raise
        raise InvalidInput(
            "Its ticks depend on the zone. Add one, such as --zone Asia/Shanghai or --zone UTC."
        ) from None
    if wants_json():
        return print_json({"words": ticks.words, "zone": ticks.zone, "ticks": ticks})
    say(ticks.words + "\n")
    for tick in ticks:
        say(f"{times.shown_as_tick(tick)}  ({times.distance(tick)})")
    if len(ticks) < count:
        say("It has no further ticks.")
