"""The flags that `tickwell executor` and `tickwell dev` have in common."""

from collections.abc import Mapping
from typing import Any

import click

from tickwell.executor.flags import APP_MEANING, FLAGS
from tickwell_admin.cli.flags import as_option, together

executor_flags = together(
    *map(as_option, FLAGS),
    # Its variable is read only where there is no module, since it is often set for other commands.
    click.option("--app", "-a", metavar="APP", help=APP_MEANING),
)


def as_arguments(values: Mapping[str, Any]) -> list[str]:
    """The command line that gives these values to another process."""
    arguments = []
    for identifier, value in values.items():
        name = f"--{identifier.replace('_', '-')}"
        if value is True:
            arguments.append(name)
        elif value is not None and value is not False:
            arguments += [
                f"{name}={each}" for each in (value if isinstance(value, tuple) else [value])
            ]
    return arguments
