"""Where a console listens, and where people reach it."""

import errno
import ipaddress
import socket
import time
from typing import Any
from urllib.parse import urlsplit

import click

from tickwell.values.addresses import join_address, split_address
from tickwell.values.text import quoted
from tickwell_admin.cli.addresses import to_listen_on, why_not_listening
from tickwell_admin.cli.flags import flag, together

DEFAULT_CONSOLE_PORT = 7480
DEFAULT_CONSOLE = f"127.0.0.1:{DEFAULT_CONSOLE_PORT}"
_PORT_PATIENCE = 1.5  # Seconds.


def _address(_context: click.Context, _flag: click.Parameter, text: str) -> str:
    return "" if text.strip().lower() == "off" else to_listen_on(text, DEFAULT_CONSOLE_PORT)


def _public_url(_context: click.Context, _flag: click.Parameter, text: str | None) -> str:
    if not (text := (text or "").strip()):
        return ""
    try:
        url = urlsplit(text)
        if url.scheme in ("http", "https") and url.hostname and url.port != 0 and not url.username:
            return f"{url.scheme}://{url.netloc}{url.path.rstrip('/')}"
    except ValueError:
        pass
    raise click.BadParameter(f"{quoted(text)} is not a URL like https://example.com/tickwell.")


console_address_flag = flag(
    "--console",
    metavar="H:P|off",
    default=DEFAULT_CONSOLE,
    show_default=True,
    callback=_address,
    help="Where to serve the web console.",
)

console_flags = together(
    console_address_flag,
    flag(
        "--console-url",
        metavar="URL",
        callback=_public_url,
        help="Where people reach the console, for links and behind a proxy.",
    ),
    flag("--console-trust-proxy", is_flag=True, help="Believe the proxy's X-Forwarded-* headers."),
)


def console_listener(address: str, public_url: str, plaintext: bool) -> socket.socket:
    try:
        family, *_, found = socket.getaddrinfo(*split_address(address), type=socket.SOCK_STREAM)[0]
        private = ipaddress.ip_address(found[0]).is_loopback or public_url.startswith("https://")
        if not (private or plaintext):
            raise click.ClickException(
                f"A console on {address} would take passwords in the clear. Put a TLS proxy before "
                "it and give --console-url https://..., or --plaintext if the network is trusted."
            )
        return _bind(found, family)
    except OSError as error:
        why = why_not_listening(error)
        raise click.ClickException(
            f"The console cannot listen on {address}: {why}. Choose another with --console."
        ) from None


def _bind(address: tuple[Any, ...], family: socket.AddressFamily) -> socket.socket:
    """The console of a node that has just been killed holds the port a moment longer."""
    give_up_at = time.monotonic() + _PORT_PATIENCE
    while True:
        try:
            return socket.create_server(address, family=family)
        except OSError as error:
            if error.errno != errno.EADDRINUSE or time.monotonic() > give_up_at:
                raise
        time.sleep(0.05)


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    name = socket.gethostname() if ipaddress.ip_address(host).is_unspecified else host
    return f"http://{join_address(name, port)}"
