"""Serves the console with waitress."""

import logging
import resource
import signal
import socket
import sys

from waitress.server import create_server

from tickwell_admin.console.app import create_app
from tickwell_admin.console.settings import ConsoleSettings

# Pages poll, and hold no thread between polls. WaitRun over HTTP is what holds one for long.
_THREADS = 32
_MOST_CONNECTIONS = 1000
_FILES_OF_A_CONNECTION = 3  # Its socket, and one each for a large request and a large answer.
_OTHER_FILES = 64


def serve(settings: ConsoleSettings, listener: socket.socket) -> None:
    """Until SIGTERM or Ctrl-C."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # It warns of any wait at all.
    server = create_server(
        create_app(settings),
        sockets=[listener],
        threads=_THREADS,
        connection_limit=_connection_limit(),
        asyncore_use_poll=True,
        max_request_body_size=16 * 1024 * 1024,
        ident="tickwell",
        clear_untrusted_proxy_headers=not settings.trust_proxy,
    )
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    server.run()


def _connection_limit() -> int:
    """Out of files, waitress tries to accept without a pause, and no template can be read."""
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _MOST_CONNECTIONS * _FILES_OF_A_CONNECTION + _OTHER_FILES
    if 0 < allowed < wanted:
        allowed = wanted if most == resource.RLIM_INFINITY else min(wanted, most)
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, most))
        return (allowed - _OTHER_FILES) // _FILES_OF_A_CONNECTION
    return _MOST_CONNECTIONS
