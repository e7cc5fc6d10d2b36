"""`tickwell console`: the web console alone, as a client of the nodes."""

import logging
import socket

import click

from tickwell.connection.settings import Settings
from tickwell_admin.cli.console_flags import console_flags, console_listener, url_of
from tickwell_admin.cli.flags import flag, node_flags, shared_values
from tickwell_admin.cli.process_log import log_flags, start_logging
from tickwell_admin.cli.session import chosen_tls
lazy from tickwell_admin.console.serving import serve
lazy from tickwell_admin.console.settings import ConsoleSettings

log = logging.getLogger("tickwell.console")


@click.command()
@console_flags
@flag("--plaintext", is_flag=True, help="Allow listening beyond loopback without a TLS proxy.")
@flag("--socket", "inherited", type=int, hidden=True)  # From the node that started it.
@node_flags
@log_flags
def console(
    console: str,
    console_url: str,
    console_trust_proxy: bool,
    plaintext: bool,
    inherited: int | None,
    log_level: str,
    log_format: str,
) -> None:
    """Run the web console, until SIGTERM or Ctrl-C.

    Every node runs one unless told not to. It needs no token: people sign in.
    """
    start_logging(log_level, log_format)
    nodes = Settings.resolve(shared_values()["url"], tls=chosen_tls())
    if inherited is not None:
        listener = socket.socket(fileno=inherited)
    elif console:
        listener = console_listener(console, console_url, plaintext)
    else:
        raise click.UsageError("--console is off, which leaves nothing to run. Give an address.")
    log.info("The console is at %s.", console_url or url_of(listener))
    serve(ConsoleSettings(nodes=nodes, url=console_url, trust_proxy=console_trust_proxy), listener)
