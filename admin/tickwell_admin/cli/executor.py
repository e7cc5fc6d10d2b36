"""`tickwell executor`: an app's handlers, in a process of their own."""

import os

import click

from tickwell.executor.standalone import run_executor
from tickwell_admin.cli.flags import connection_flags, flag, shared_values, variable_for


@click.command()
@click.argument("target", metavar="MODULE:APP")
@flag("--slots", type=int, metavar="N", help="The most attempts at once.  [default: 100]")
@flag("--threads", type=int, metavar="N", help="How many of those may be `def`.  [default: 10]")
@flag("--drain", metavar="TIME", help="How long handlers get after SIGTERM.  [default: 25s]")
@connection_flags
def executor(target: str, slots: int | None, threads: int | None, drain: str | None) -> None:
    """Run an app's handlers, until SIGTERM or Ctrl-C.

    \b
    Example:
      tickwell executor shop:app --slots 500
    """
    shared = shared_values()
    # As variables, the flags also reach any client that a handler makes.
    for name, value in shared.items():
        if value:
            os.environ[variable_for(name)] = "1" if value is True else value
    run_executor(
        target, url=shared["url"], token=shared["token"], slots=slots, threads=threads, drain=drain
    )
