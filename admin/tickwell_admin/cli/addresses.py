"""Addresses to listen on, as people type them."""

import click

from tickwell.values.addresses import join_address, split_address
from tickwell.values.wire import DEFAULT_PORT


def listening_address(_context: click.Context, _flag: click.Parameter, text: str) -> str:
    """A click callback for a node's."""
    return to_listen_on(text, DEFAULT_PORT)


def to_listen_on(text: str, default_port: int) -> str:
    """`:7470` and `*:7470` are all interfaces; a bare port is on loopback."""
    text = text.strip()
    if text.isdecimal():
        text = f"127.0.0.1:{text}"
    elif text.startswith((":", "*:")) and not text.startswith("::"):
        text = "0.0.0.0" + text.removeprefix("*")
    return with_port(text, default_port)


def with_port(text: str, default_port: int) -> str:
    try:
        return join_address(*split_address(text, default_port))
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def why_not_listening(error: OSError) -> str:
    return (error.strerror or str(error)).partition(" (while")[0].lower()
