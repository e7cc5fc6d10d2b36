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
        host, port = split_address(text)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None
    has_port = ":" in text.rpartition("://")[2].rpartition("]")[2]
    return join_address(host, port if has_port else default_port)
