"""`tickwell executor`: an app's handlers, in a process of their own."""

from typing import Any

import click

from tickwell.connection.flags import export_connection
from tickwell.executor.flags import options_from, start_logging
from tickwell.executor.standalone import run_executor
from tickwell_admin.cli.executor_flags import executor_flags
from tickwell_admin.cli.flags import connection_flags, shared_values


@click.command()
@click.argument("target", metavar="[MODULE:APP]", required=False)
@executor_flags
@connection_flags
def executor(target: str | None, app: str | None, **given: Any) -> None:
    """Run an app's handlers, until SIGTERM or Ctrl-C.

    \b
    Examples:
      tickwell executor shop:app --slots 500 --label region=eu
      tickwell executor --app ops --allow-scripts --allow-http https://billing.internal
    """
    start_logging(given)
    shared = shared_values()
    export_connection(shared)
    run_executor(target, app=app, url=shared["url"], token=shared["token"], **options_from(given))
