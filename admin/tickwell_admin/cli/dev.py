"""`tickwell dev`: a node, its console and an executor on this machine, with no set-up."""

import fcntl
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from tickwell.connection.dev_token import DEV_DIRECTORY, DevToken, read_dev_token, write_dev_token
from tickwell.executor.capacity import Capacity
from tickwell.executor.flags import options_from
from tickwell.values.addresses import join_address, split_address
from tickwell.values.wire import DEFAULT_ADDRESS
from tickwell_admin.cli.addresses import listening_address, why_not_listening
from tickwell_admin.cli.console_flags import console_address_flag
from tickwell_admin.cli.dev_children import supervise
from tickwell_admin.cli.executor_flags import as_arguments, executor_flags
from tickwell_admin.cli.flags import flag
from tickwell_admin.cli.reloading import Sources
from tickwell_admin.cli.welcome import DEMO, welcome
lazy from tickwell_admin.cli.dev_calls import furnish_demo, sign_in_link

_LOOPBACK_FOR = {"0.0.0.0": "127.0.0.1", "::": "::1"}


@click.command()
@click.argument("target", metavar="[MODULE:APP]", required=False)
@flag("--no-executor", is_flag=True, help="Run only the node, and print the variables to export.")
@flag(
    "--listen",
    metavar="H:P",
    default=DEFAULT_ADDRESS,
    show_default=True,
    callback=listening_address,
    help="Where to serve. Port 0 picks a free one.",
)
@console_address_flag
@flag("--plaintext", is_flag=True, help="Allow listening beyond loopback.")
@executor_flags
def dev(
    target: str | None,
    app: str | None,
    no_executor: bool,
    listen: str,
    console: str,
    plaintext: bool,
    **given: Any,
) -> None:
    """Run a node, its console and an executor, until Ctrl-C. With no argument, run a demo app.

    The executor is replaced whenever a Python file of the project changes.

    The database and a private token are kept in .tickwell/. The SDK and the other commands find
    that token from this directory and those below it, and use it for this address only.
    """
    if no_executor and (target or app):
        raise click.UsageError(f"--no-executor leaves nothing to run {target or app!r}. Drop one.")
    Capacity.resolve(**options_from(given))  # No saving of a file would cure a wrong flag.
    sources = Sources(target) if target else None
    if not (target or app or no_executor):
        target = DEMO
        given |= {"allow_scripts": True, "drain": given["drain"] or "0.1s"}
    command = [
        "executor",
        *as_arguments({**given, "app": app}),
        *(["--", target] if target else []),
    ]
    with _own_directory() as directory:
        host, port = _free_address(listen, "--listen")
        earlier = read_dev_token(directory)
        access = DevToken(
            join_address(_LOOPBACK_FOR.get(host, host), port),
            earlier.token if earlier else secrets.token_urlsafe(32),
        )
        write_dev_token(directory, access)
        flags = ["--listen", join_address(host, port), "--console", _console_address(console)]
        flags += ["--plaintext"] * plaintext
        greet = partial(_greet, access, target or app, bool(console), sources is not None)
        supervise(access, flags, None if no_executor else command, sources, greet)


def _greet(access: DevToken, target: str | None, has_console: bool, reloads: bool) -> None:
    if target == DEMO:
        furnish_demo(access)
    link = sign_in_link(access) if has_console else None
    click.echo(welcome(access, target, link, reloads=reloads))


@contextmanager
def _own_directory() -> Iterator[Path]:
    directory = Path.cwd() / DEV_DIRECTORY
    try:
        directory.mkdir(mode=0o700, exist_ok=True)
        (directory / ".gitignore").write_text("*\n")
        lock = (directory / "lock").open("w")
    except OSError as error:
        raise click.ClickException(f"Cannot write in {directory}: {error.strerror}.") from None
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise click.ClickException(
                "`tickwell dev` is already running in this directory. Stop it, or use another."
            ) from None
        yield directory


def _console_address(wanted: str) -> str:
    """Another project's `tickwell dev` may have the default port. Then any will do."""
    if not wanted:
        return "off"
    try:
        return join_address(*_free_address(wanted, "--console"))
    except click.ClickException:
        if click.get_current_context().get_parameter_source("console") != ParameterSource.DEFAULT:
            raise
        return "127.0.0.1:0"


def _free_address(listen: str, its_flag: str) -> tuple[str, int]:
    """Makes sure that the token is never sent to some other program that has the port."""
    host, port = split_address(listen)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        with socket.create_server((host, port), family=family) as probe:
            return host, probe.getsockname()[1]
    except OSError as error:
        why = why_not_listening(error)
        raise click.ClickException(
            f"Cannot listen on {listen}: {why}. Choose another address with {its_flag}."
        ) from None
