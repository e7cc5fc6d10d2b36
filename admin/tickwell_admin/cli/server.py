"""`tickwell server`: one node."""

import gc
import os
from collections.abc import Callable
from typing import Any

import click

from tickwell.values.addresses import join_address, split_address
from tickwell.values.text import quoted
from tickwell.values.wire import DEFAULT_ADDRESS, DEFAULT_PORT
from tickwell_admin.cli.flags import flag
from tickwell_admin.cli.process_log import log_level_flag, start_logging
from tickwell_admin.cli.quantities import microseconds, size_in_bytes
from tickwell_scheduler.settings import NodeSettings, StartupError

_FILE = click.Path(exists=True, dir_okay=False)


def listening_address(_context: click.Context, _flag: click.Parameter, text: str) -> str:
    """A click callback. `:7470` and `*:7470` are all interfaces; a bare port is on loopback."""
    text = text.strip()
    if text.isdecimal():
        text = f"127.0.0.1:{text}"
    elif text.startswith((":", "*:")) and not text.startswith("::"):
        text = "0.0.0.0" + text.removeprefix("*")
    return _address(text, DEFAULT_PORT)


def _advertised_address(context: click.Context, _flag: click.Parameter, text: str | None) -> str:
    return _address(text, split_address(context.params["listen"])[1]) if text else ""


def _address(text: str, default_port: int) -> str:
    try:
        host, port = split_address(text)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None
    has_port = ":" in text.rpartition("://")[2].rpartition("]")[2]
    return join_address(host, port if has_port else default_port)


def _no_console(_context: click.Context, _flag: click.Parameter, text: str) -> None:
    if text.strip().lower() != "off":
        raise click.BadParameter(
            f"this release has no console to serve at {quoted(text)}. Use off."
        )


@click.command()
@flag("--db", required=True, metavar="URL", help="A sqlite:///, postgresql:// or mysql:// URL.")
@flag(
    "--listen",
    metavar="H:P",
    default=DEFAULT_ADDRESS,
    show_default=True,
    callback=listening_address,
    is_eager=True,  # --advertise borrows its port.
    help="Where to serve; :7470 is all interfaces.",
)
@flag(
    "--advertise",
    metavar="H:P",
    callback=_advertised_address,
    help="Where others reach this node, if not where it listens.",
)
@flag(
    "--console",
    metavar="H:P|off",
    default="off",
    callback=_no_console,
    expose_value=False,
    hidden=True,
)
@flag("--no-migrate", is_flag=True, help="Never change the schema; see `tickwell migrate`.")
@flag("--cluster", metavar="NAME", help="Keeps clusters that share one etcd apart.")
@flag(
    "--retention",
    "retention_us",
    metavar="TIME",
    default="7d",
    show_default=True,
    callback=microseconds,
    help="How long ended runs are kept.",
)
@flag(
    "--failed-retention",
    "failed_retention_us",
    metavar="TIME",
    default="30d",
    show_default=True,
    callback=microseconds,
    help="How long failed runs are kept.",
)
@flag(
    "--log-limit",
    metavar="SIZE",
    default="1MiB",
    show_default=True,
    callback=size_in_bytes,
    help="The most of an attempt's log that is kept.",
)
@flag("--tls-cert", type=_FILE, help="Serve TLS with this certificate.")
@flag("--tls-key", type=_FILE, help="Its private key.")
@flag("--tls-ca", type=_FILE, help="The CA that signs other nodes' and clients' certificates.")
@flag("--mutual-tls", is_flag=True, help="Require a certificate of every client.")
@flag("--plaintext", is_flag=True, help="Allow listening beyond loopback without TLS.")
@flag(
    "--etcd",
    metavar="H:P,...",
    multiple=True,
    help="Elect the leader through these etcd members; https:// turns TLS on.",
)
@flag("--etcd-user", metavar="NAME", help="Log in to etcd as this user.")
@flag("--etcd-password", metavar="TEXT", help="Its password; safer in TICKWELL_ETCD_PASSWORD.")
@flag("--etcd-ca", type=_FILE, help="Reach etcd with TLS, trusting this CA.")
@flag("--etcd-cert", type=_FILE, help="This node's certificate for etcd.")
@flag("--etcd-key", type=_FILE, help="Its private key.")
@log_level_flag
def server(no_migrate: bool, log_level: str, **flags: Any) -> None:
    """Run a node, until SIGTERM or Ctrl-C.

    TICKWELL_ADMIN_TOKEN sets the first credential. It has no flag, since a command line is
    visible to every user of the machine.
    """
    start_logging(log_level)
    given = {name: value for name, value in flags.items() if value is not None}
    admin_token = os.environ.get("TICKWELL_ADMIN_TOKEN", "").strip()
    serve(NodeSettings(**given, migrate=not no_migrate, admin_token=admin_token))


def serve(settings: NodeSettings, on_ready: Callable[[str], None] | None = None) -> None:
    gc.set_threshold(50_000)  # Collecting would take a fifth of the import below, and free nothing.
    from tickwell_scheduler.node import run_node  # Slow to import, so not for `--help`.

    try:
        run_node(settings, on_ready)
    except StartupError as error:
        raise click.ClickException(str(error)) from None
