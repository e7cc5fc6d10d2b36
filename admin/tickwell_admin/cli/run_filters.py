"""The flags that choose runs."""

from typing import Any

import click
from click.core import ParameterSource

from tickwell.client import Client, RunFilter
from tickwell_admin.cli.flags import flag, together
from tickwell_admin.cli.session import connect, connect_for_job
from tickwell_admin.cli.times import instant

filter_flags = together(
    flag("--job", metavar="[APP/]JOB", help="Only this job's."),
    flag("--state", metavar="STATE,...", multiple=True, help="Only those in these states."),
    flag("--key", of="run", metavar="KEY", help="Only those with this key."),
    flag("--due-from", metavar="WHEN", callback=instant, help="Due at or after this: '2h ago'."),
    flag("--due-before", metavar="WHEN", callback=instant, help="Due before this."),
    flag("--created-from", metavar="WHEN", callback=instant, help="Made at or after this."),
    flag("--created-before", metavar="WHEN", callback=instant, help="Made before this."),
    flag("--error-contains", metavar="TEXT", help="Only those whose error has this text."),
    flag("--error-group", type=int, metavar="ID", help="Only this group's, from `runs errors`."),
    flag("--shards-of", metavar="ID", help="The shards of this run, which are otherwise left out."),
)

one_or_all = together(
    click.argument("run", metavar="[RUN]", required=False),
    flag("--all", "every", is_flag=True, help="All that match the filters, in place of RUN."),
    filter_flags,
)


def connect_for_filter(flags: dict[str, Any]) -> tuple[Client, RunFilter]:
    client, job = (connect(), None) if flags["job"] is None else connect_for_job(flags["job"])
    states = [word for text in flags["state"] for word in text.split(",")]
    filters: Any = {**flags, "job": job, "state": states or None}
    return client, filters


def check_one_or_all(run: str | None, every: bool, flags: dict[str, Any]) -> None:
    if run is None and not every:
        raise click.UsageError("Name one RUN, or give --all.")
    source_of = click.get_current_context().get_parameter_source
    typed = (source_of(name) is ParameterSource.COMMANDLINE for name in {*flags, "every"} - {"key"})
    if run is not None and any(typed):
        raise click.UsageError("Give either a RUN, or --all and its filters.")
