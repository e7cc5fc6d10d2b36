"""An HTTP connection that another thread can cut."""

import http.client
import socket
import ssl
import string
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from typing import NamedTuple
from urllib.parse import quote, urlsplit, urlunsplit

# The answer may take as long as the job's timeout allows.
CONNECT_SECONDS = 30


class Request(NamedTuple):
    method: str
    url: str
    headers: dict[str, str]
    own_headers: dict[str, str]  # The job's, which override the others.
    body: bytes | None

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc.rpartition("@")[2]


class Line:
    """Once `cut` has returned, nothing more is sent, even by a thread that is still connecting."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._socket: socket.socket | None = None
        self._is_cut = False

    def cut(self) -> None:
        with self._lock, suppress(OSError):
            self._is_cut = True
            if self._socket:
                self._socket.shutdown(socket.SHUT_RDWR)

    @contextmanager
    def exchange(self, request: Request) -> Iterator[http.client.HTTPResponse]:
        url = urlsplit(request.url)
        host = url.hostname or ""
        if url.scheme == "https":
            connection: http.client.HTTPConnection = http.client.HTTPSConnection(
                host, url.port or 443, context=_tls()
            )
        else:
            connection = http.client.HTTPConnection(host, url.port or 80)
        target = quote(urlunsplit(("", "", url.path or "/", url.query, "")), string.punctuation)
        with closing(connection), self._connected(host, connection.port) as connection.sock:
            if url.scheme == "https":
                connection.sock = _tls().wrap_socket(connection.sock, server_hostname=host)
            connection.sock.settimeout(None)
            headers = request.headers | request.own_headers
            connection.request(request.method, target, request.body, headers)
            with connection.getresponse() as response:
                yield response

    @contextmanager
    def _connected(self, host: str, port: int) -> Iterator[socket.socket]:
        # TLS takes the socket over, so it is a copy that is kept for cutting.
        with socket.create_connection((host, port), CONNECT_SECONDS) as made, made.dup() as copy:
            made.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            made.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, True)
            with self._lock:
                if self._is_cut:
                    raise ConnectionAbortedError
                self._socket = copy
            try:
                yield made
            finally:
                with self._lock:
                    self._socket = None


@cache
def _tls() -> ssl.SSLContext:
    return ssl.create_default_context()
