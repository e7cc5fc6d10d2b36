"""`tickwell server`: one node."""

import gc
import logging
import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import click
from click.core import ParameterSource

from tickwell.values.addresses import split_address
from tickwell.values.wire import DEFAULT_ADDRESS
from tickwell_admin.cli.addresses import listening_address, to_listen_on, with_port
from tickwell_admin.cli.console_flags import console_flags, console_listener, url_of
from tickwell_admin.cli.console_keeper import ConsoleKeeper
from tickwell_admin.cli.flags import flag
from tickwell_admin.cli.process_log import log_flags, start_logging
from tickwell_admin.cli.quantities import microseconds, size_in_bytes
from tickwell_scheduler.settings import NodeSettings, StartupError
lazy from tickwell_scheduler.node import run_node

log = logging.getLogger("tickwell.console")

METRICS_PORT = 7490
_FILE = click.Path(exists=True, dir_okay=False)


def _metrics_address(_context: click.Context, _flag: click.Parameter, text: str) -> str:
    return "" if text.strip().lower() in ("off", "") else to_listen_on(text, METRICS_PORT)


def _advertised_address(context: click.Context, _flag: click.Parameter, text: str | None) -> str:
    return with_port(text, split_address(context.params["listen"])[1]) if text else ""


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
@console_flags
@flag(
    "--metrics",
    metavar="H:P|off",
    default="off",
    show_default=True,
    callback=_metrics_address,
    help="Where to serve Prometheus metrics, such as :7490.",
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
    "--audit-retention",
    "audit_retention_us",
    metavar="TIME",
    default="365d",
    show_default=True,
    callback=microseconds,
    help="How long the audit trail is kept.",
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
@log_flags
def server(
    no_migrate: bool,
    log_level: str,
    log_format: str,
    console: str,
    console_trust_proxy: bool,
    **flags: Any,
) -> None:
    """Run a node and its console, until SIGTERM or Ctrl-C.

    TICKWELL_ADMIN_TOKEN sets the first credential. It has no flag, since a command line is
    visible to every user of the machine.
    """
    start_logging(log_level, log_format)
    given = {name: value for name, value in flags.items() if value is not None}
    admin_token = os.environ.get("TICKWELL_ADMIN_TOKEN", "").strip()
    settings = NodeSettings(**given, migrate=not no_migrate, admin_token=admin_token)
    if console:
        also = [f"--log-level={log_level}", f"--log-format={log_format}"]
        also += ["--console-trust-proxy"] * console_trust_proxy
        _serve_with_console(settings, console, also)
    else:
        serve(settings)


def _serve_with_console(settings: NodeSettings, address: str, flags: list[str]) -> None:
    try:
        listener = console_listener(address, settings.console_url, settings.plaintext)
    except click.ClickException as error:
        if click.get_current_context().get_parameter_source("console") != ParameterSource.DEFAULT:
            raise
        why = error.message  # Most likely another node on this host has the default port.
        return serve(settings, lambda _: log.warning("%s This node runs without one.", why))
    keeper = ConsoleKeeper(listener, [*flags, *_how_to_call(settings)])
    try:
        serve(replace(settings, console_url=settings.console_url or url_of(listener)), keeper.start)
    finally:
        keeper.stop()


def _how_to_call(settings: NodeSettings) -> list[str]:
    """The console calls nodes as they call each other."""
    given = {
        "console-url": settings.console_url,
        "tls-ca": settings.tls_ca,
        "tls-cert": settings.tls_cert,
        "tls-key": settings.tls_key,
    }
    return [f"--{name}={value}" for name, value in given.items() if value]


def serve(settings: NodeSettings, on_ready: Callable[[str], None] | None = None) -> None:
    # Collecting would take a fifth of the node's import, and free nothing.
    gc.set_threshold(50_000)
    try:
        run_node(settings, on_ready)
    except StartupError as error:
        raise click.ClickException(str(error)) from None
