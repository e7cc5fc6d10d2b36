"""The flags that `tickwell executor` and `tickwell dev` have in common."""

from collections.abc import Mapping
from typing import Any

import click

from tickwell.executor.flags import APP_MEANING, FLAGS, Flag
from tickwell_admin.cli.flags import Decorator, flag, together


def _option(described: Flag) -> Decorator:
    kinds: dict[type, dict[str, Any]] = {bool: {"is_flag": True}, list: {"multiple": True}}
    settings = kinds.get(described.kind, {"type": described.kind})
    return flag(described.name, metavar=described.metavar, help=described.meaning, **settings)


executor_flags = together(
    *map(_option, FLAGS),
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
