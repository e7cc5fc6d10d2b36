"""Flags that several commands share, and the rule that each flag is also a variable."""

from collections.abc import Callable
from typing import Any, Protocol

import click
from click.core import ParameterSource

from tickwell.connection.flags import CONNECTION_FLAGS, Flag
from tickwell.values.variables import variable_for

_SHARED = "tickwell.shared_flags"


class Decorator(Protocol):
    def __call__[Function: Callable[..., Any]](self, function: Function, /) -> Function: ...


def flag(name: str, *aliases: str, of: str = "", **settings: Any) -> Decorator:
    """A click option that can also be set by a variable: --log-level by TICKWELL_LOG_LEVEL.

    `of` keeps apart flags that share a name but not a meaning, as in TICKWELL_JOB_TIMEOUT.
    """
    variable = variable_for(f"{of}-{name.removeprefix('--')}" if of else name)
    return click.option(name, *aliases, envvar=variable, **settings)


def together(*decorators: Decorator) -> Decorator:
    def apply[Function: Callable[..., Any]](function: Function) -> Function:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def shared_values() -> dict[str, Any]:
    """The values of the shared flags, wherever on the command line they were given."""
    values: dict[str, Any] = click.get_current_context().meta.setdefault(_SHARED, {})
    return values


def _shared(name: str, *aliases: str, **settings: Any) -> Decorator:
    """A flag that may come before or after a subcommand's name."""

    def keep(context: click.Context, parameter: click.Parameter, value: object) -> None:
        assert parameter.name
        typed = context.get_parameter_source(parameter.name) is ParameterSource.COMMANDLINE
        if typed and value == "" and name == "--app":  # An unset variable must not mean every app.
            raise click.BadParameter("it is empty. Name an app, or leave it out.")
        if typed or parameter.name not in shared_values():
            shared_values()[parameter.name] = value

    return flag(name, *aliases, expose_value=False, callback=keep, **settings)


def as_option(described: Flag, make: Callable[..., Decorator] = flag) -> Decorator:
    """One of the flags that the SDK has too."""
    kinds: dict[type, dict[str, Any]] = {bool: {"is_flag": True}, list: {"multiple": True}}
    settings = kinds.get(described.kind, {"type": described.kind})
    return make(described.name, metavar=described.metavar, help=described.meaning, **settings)


_connection = {each.name: as_option(each, _shared) for each in CONNECTION_FLAGS}
connection_flags = together(*_connection.values())
node_flags = together(*(each for name, each in _connection.items() if name != "--token"))
client_flags = together(
    _shared("--json", is_flag=True, help="Print JSON, for scripts."),
    connection_flags,
    _shared("--deadline", metavar="TIME", help="The longest that a call may take.  [default: 10s]"),
)

app_flags = together(
    _shared("--app", "-a", metavar="APP", help="Look only in this app."),
    client_flags,
)

request_id_flag = flag(
    "--request-id", metavar="ID", help="Repeated with the same id, it has no second effect."
)
dry_run_flag = flag("--dry-run", is_flag=True, help="Show what would change, and change nothing.")
page_flags = together(
    flag("--limit", "-n", type=click.IntRange(min=1), default=20, show_default=True, metavar="N"),
    flag("--cursor", metavar="CURSOR", help="Go on from where an earlier list stopped."),
)
