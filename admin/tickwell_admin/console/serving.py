"""Serves the console with waitress."""

import logging
import signal
import socket
import sys

from waitress.server import create_server

from tickwell_admin.console.app import create_app
from tickwell_admin.console.settings import ConsoleSettings

# Pages poll, and hold no thread between polls. WaitRun over HTTP is what holds one for long.
_THREADS = 32


def serve(settings: ConsoleSettings, listener: socket.socket) -> None:
    """Until SIGTERM or Ctrl-C."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # It warns of any wait at all.
    server = create_server(
        create_app(settings),
        sockets=[listener],
        threads=_THREADS,
        connection_limit=1000,
        asyncore_use_poll=True,
        max_request_body_size=16 * 1024 * 1024,
        ident="tickwell",
        clear_untrusted_proxy_headers=not settings.trust_proxy,
    )
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    server.run()
