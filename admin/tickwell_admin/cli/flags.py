"""Flags that several commands share, and the rule that each flag is also a variable."""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

import click
from click.core import ParameterSource

from tickwell.values.variables import variable_for

Function = TypeVar("Function", bound=Callable[..., Any])

_SHARED = "tickwell.shared_flags"


class Decorator(Protocol):
    def __call__(self, function: Function, /) -> Function: ...


def flag(name: str, *aliases: str, of: str = "", **settings: Any) -> Decorator:
    """A click option that can also be set by a variable: --log-level by TICKWELL_LOG_LEVEL.

    `of` keeps apart flags that share a name but not a meaning, as in TICKWELL_JOB_TIMEOUT.
    """
    variable = variable_for(f"{of}-{name.removeprefix('--')}" if of else name)
    return click.option(name, *aliases, envvar=variable, **settings)


def together(*decorators: Decorator) -> Decorator:
    def apply(function: Function) -> Function:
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


node_flags = together(
    _shared("--url", metavar="H:P,...", help="The nodes.  [default: 127.0.0.1:7470]"),
    _shared("--tls", is_flag=True, help="Connect with TLS."),
    _shared("--tls-ca", metavar="FILE", help="The CA that signs the nodes' certificates."),
    _shared("--tls-cert", metavar="FILE", help="This client's certificate, for mutual TLS."),
    _shared("--tls-key", metavar="FILE", help="Its private key."),
)

connection_flags = together(
    _shared("--token", metavar="TOKEN", help="The credential; safer in TICKWELL_TOKEN."),
    node_flags,
)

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
