"""`python -m tickwell MODULE:APP` runs an executor, with nothing but the SDK installed."""

import argparse
import os
import sys

from tickwell.errors import TickwellError
from tickwell.executor.capacity import DEFAULT_DRAIN, DEFAULT_SLOTS, DEFAULT_THREADS
from tickwell.executor.standalone import run_executor

_FLAGS = (
    ("url", str, "the nodes, as host:port with commas between"),
    ("token", str, "a token with the grant APP:execute"),
    ("slots", int, f"the most attempts at once (default: {DEFAULT_SLOTS})"),
    ("threads", int, f"how many of those may be `def` (default: {DEFAULT_THREADS})"),
    ("drain", str, f"how long handlers get after SIGTERM (default: {DEFAULT_DRAIN})"),
)


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m tickwell",
        description="Run an app's handlers, until SIGTERM or Ctrl-C.",
        epilog="Every flag is also a variable, such as TICKWELL_SLOTS.",
    )
    parser.add_argument("target", metavar="MODULE:APP")
    for name, kind, meaning in _FLAGS:
        default = os.environ.get(f"TICKWELL_{name.upper()}") or None
        parser.add_argument(f"--{name}", type=kind, default=default, help=meaning)
    try:
        run_executor(**vars(parser.parse_args()))
    except TickwellError as error:
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main()
