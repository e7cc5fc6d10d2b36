"""`tickwell submit`."""

import re
from datetime import datetime
from typing import Any

import click

from tickwell.client.change import Change
from tickwell_admin.cli.arguments import arguments_argument, read_arguments
from tickwell_admin.cli.flags import app_flags, flag, request_id_flag
from tickwell_admin.cli.quantities import duration
from tickwell_admin.cli.run_views import report_new_run, wait_flags
from tickwell_admin.cli.session import connect_for_job
from tickwell_admin.cli.times import instant

_LOOKS_LIKE_A_TIME = re.compile(r"\s*(\d{4}[-/]|in\s|now)", re.IGNORECASE)


def _expiry(
    context: click.Context, parameter: click.Parameter, text: str | None
) -> datetime | str | None:
    if text and _LOOKS_LIKE_A_TIME.match(text):
        return instant(context, parameter, text)
    return duration(context, parameter, text)


@click.command()
@click.argument("job", metavar="[APP/]JOB")
@arguments_argument
@flag("--delay", metavar="TIME", callback=duration, help="Due this long from now.")
@flag("--at", metavar="WHEN", callback=instant, help="Due at this time, which needs a zone.")
@flag("--key", metavar="KEY", help="Your own name for the run.")
@flag(
    "--if-exists",
    type=click.Choice(["keep", "replace", "error"], case_sensitive=False),
    default="keep",
    show_default=True,
    help="When another run holds the key.",
)
@flag(
    "--unique-for", metavar="TIME", callback=duration, help="Hold the key this long after ending."
)
@flag("--priority", type=int, default=0, metavar="N", help="-1000 to 1000; higher goes first.")
@flag("--expires", metavar="TIME|WHEN", callback=_expiry, help="Start no attempt after this.")
@flag("--accept-undeclared", is_flag=True, help="Accept an APP/JOB that no executor has declared.")
@request_id_flag
@wait_flags
@app_flags
def submit(
    job: str, words: tuple[str, ...], wait: bool, timeout: str | None, **options: Any
) -> None:
    """Submit a run of a job.

    A VALUE that is JSON is taken as JSON, and any other as text: n=42 is a number, and both
    n=abc and n='"42"' are text. A lone - reads a JSON object from standard input.

    \b
    Examples:
      tickwell submit close_order order_id=42 --delay 30m --key order-42
      tickwell submit shop/close_order '{"order_id": 42}' --at '2030-01-31 09:00 Asia/Shanghai'
    """
    arguments = read_arguments(words)
    with Change(None):  # So that a failure here, too, says that nothing was stored.
        client, name = connect_for_job(job)
    report_new_run(client, client.submit(name, arguments, **options), wait, timeout)
