"""`tickwell dev`: a node, its console and an executor on this machine, with no set-up."""

import fcntl
import os
import secrets
import signal
import socket
import time
from collections.abc import Callable, Iterator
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
from tickwell_admin.cli.addresses import listening_address
from tickwell_admin.cli.console_flags import console_address_flag
from tickwell_admin.cli.executor_flags import as_arguments, executor_flags
from tickwell_admin.cli.flags import flag
from tickwell_admin.cli.reloading import ReloadingExecutor, Sources
from tickwell_admin.cli.tethered import Tethered
from tickwell_admin.cli.welcome import DEMO, welcome

_INTERVAL = 0.02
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
        _supervise(access, flags, None if no_executor else command, sources, greet)


def _greet(access: DevToken, target: str | None, has_console: bool, reloads: bool) -> None:
    from tickwell_admin.cli.dev_calls import furnish_demo, sign_in_link

    if target == DEMO:
        furnish_demo(access)
    link = sign_in_link(access) if has_console else None
    click.echo(welcome(access, target, link, reloads=reloads))


def _supervise(
    access: DevToken,
    flags: list[str],
    command: list[str] | None,
    sources: Sources | None,
    greet: Callable[[], None],
) -> None:
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _: signals.append(number))

    # Variables meant for a real cluster, such as TICKWELL_ETCD or TICKWELL_TLS, must not apply.
    node_env = {k: v for k, v in os.environ.items() if not k.startswith("TICKWELL_")} | {
        "TICKWELL_DB": f"sqlite:///{DEV_DIRECTORY}/tickwell.db",
        "TICKWELL_ADMIN_TOKEN": access.token,
        "TICKWELL_LOG_LEVEL": os.environ.get("TICKWELL_LOG_LEVEL", "warning"),
    }
    executor_env = {k: v for k, v in os.environ.items() if not k.startswith("TICKWELL_TLS")} | {
        "TICKWELL_URL": access.address,
        "TICKWELL_TOKEN": access.token,
    }
    node = Tethered(["server", *flags], node_env)
    node.begin()
    # What the demo prints would soon scroll the link away, and is in its runs' logs anyway.
    is_demo = command is not None and command[-1] == DEMO
    executor = ReloadingExecutor(command, executor_env, node, sources, is_demo) if command else None

    from tickwell_admin.cli.dev_calls import is_serving  # Only now, while the children load too.

    def holds_while_all_run(condition: Callable[[], bool]) -> bool:
        while not signals and node.running and (executor is None or executor.tend()):
            if condition():
                return True
            time.sleep(_INTERVAL)
        return False

    try:
        ready = holds_while_all_run(lambda: is_serving(access, executors=0))
        if ready and executor:
            executor.begin()
            ready = holds_while_all_run(
                lambda: executor.current.running and is_serving(access, executors=1)
            )
            executor.has_worked = ready
        if ready:
            greet()
            holds_while_all_run(lambda: False)
        vital = [node, executor.current] if executor and not signals else [node]
        ended = [child.process.returncode for child in vital if not child.running]
    finally:
        for child in (*(executor.all if executor else ()), node):
            _stop(child, signals, told=executor is not None and child in executor.replaced)
    if ended and ended[0] < 0:
        raise click.ClickException(f"A child process was killed by signal {-ended[0]}.")
    if ended and is_demo and not node.process.returncode:
        raise click.ClickException(f"The demo has stopped. `tickwell executor {DEMO}` says why.")
    click.get_current_context().exit(ended[0] if ended else 0)  # The child has said why.


def _stop(child: Tethered, signals: list[int], *, told: bool) -> None:
    """Each further Ctrl-C is passed on, which cuts an executor's drain short."""
    passed_on = len(signals) if told else -1
    while child.running:
        if passed_on < len(signals):
            passed_on = len(signals)
            child.process.terminate()
        time.sleep(_INTERVAL)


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
        why = (error.strerror or str(error)).partition(" (while")[0].lower()
        raise click.ClickException(
            f"Cannot listen on {listen}: {why}. Choose another address with {its_flag}."
        ) from None
