"""`python -m tickwell MODULE:APP` runs an executor, with nothing but the SDK installed."""

import argparse
import os
import sys

from tickwell.connection.flags import CONNECTION_FLAGS, export_connection
from tickwell.errors import TickwellError
from tickwell.executor.flags import APP_MEANING, FLAGS, options_from, start_logging
from tickwell.executor.standalone import run_executor
from tickwell.values.variables import ON, variable_for


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m tickwell",
        description="Run an app's handlers, until SIGTERM or Ctrl-C.",
        epilog="Every flag is also a variable, such as TICKWELL_SLOTS.",
        allow_abbrev=False,
    )
    parser.add_argument("target", metavar="MODULE:APP", nargs="?")
    parser.add_argument("--app", metavar="NAME", help=APP_MEANING)
    lists = {}
    for flag in (*FLAGS, *CONNECTION_FLAGS):
        name, kind, metavar, meaning = flag
        variable = os.environ.get(variable_for(name), "")
        if kind is bool:
            is_on = variable.strip().lower() in ON
            parser.add_argument(name, action="store_true", default=is_on, help=meaning)
        elif kind is list:  # Not as a default, which the flag would add to instead of replacing.
            lists[flag.identifier] = variable.split()
            parser.add_argument(name, action="append", metavar=metavar, help=meaning)
        else:
            default = variable or None
            parser.add_argument(name, type=kind, default=default, metavar=metavar, help=meaning)
    given = parser.parse_args()
    values = vars(given) | {name: vars(given)[name] or lists[name] for name in lists}
    export_connection(values)
    try:
        start_logging(values)
        run_executor(
            given.target, app=given.app, url=given.url, token=given.token, **options_from(values)
        )
    except TickwellError as error:
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main()
