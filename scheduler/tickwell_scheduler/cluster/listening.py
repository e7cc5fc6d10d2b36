"""Where a node listens, and with what credentials it serves and calls other nodes."""

import ipaddress
import socket
import ssl
from pathlib import Path

import grpc

from tickwell.values.addresses import join_address, split_address
from tickwell.values.wire import CONNECTION_OPTIONS
from tickwell_scheduler.settings import NodeSettings, StartupError

SERVER_OPTIONS = (
    *CONNECTION_OPTIONS,
    ("grpc.so_reuseport", 0),  # Otherwise two nodes would share a port without a word.
    # A connection with no call is not pinged. It is closed before a firewall would forget it.
    ("grpc.max_connection_idle_ms", 200_000),
    ("grpc.http2.max_ping_strikes", 0),  # No limit, since a thawed node reads many pings at once.
    # By default gRPC starts to drop calls when 1,000 wait to be picked up.
    ("grpc.server.max_pending_requests", 100_000),
    ("grpc.server.max_pending_requests_hard_limit", 100_000),
)


class Services:
    """Takes services for a server, and registers none of their methods. gRPC would then wait for
    each of those anew, after every call."""

    def __init__(self, server: grpc.aio.Server) -> None:
        self.add_generic_rpc_handlers = server.add_generic_rpc_handlers

    def add_registered_method_handlers(self, *_: object) -> None:
        pass


def listen(server: grpc.aio.Server, settings: NodeSettings) -> str:
    """Binds the port, and gives the address to advertise."""
    host, port = split_address(settings.listen)
    with _bind(settings.listen, "--listen") as trial:  # gRPC would not say why it cannot bind.
        bound = ipaddress.ip_address(trial.getsockname()[0])
    if credentials := _server_credentials(settings):
        port = server.add_secure_port(settings.listen, credentials)
    elif bound.is_loopback or settings.plaintext:
        port = server.add_insecure_port(settings.listen)
    else:
        raise _in_the_clear(settings.listen)
    name = socket.gethostname() if bound.is_unspecified else host
    return settings.advertise or join_address(name, port)


def listen_for_metrics(settings: NodeSettings) -> socket.socket:
    """A scrape carries a token, so it is protected as calls are. `listen` has checked the files."""
    plain = _bind(settings.metrics, "--metrics")
    plain.setblocking(False)
    if settings.tls_cert:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(settings.tls_cert, settings.tls_key)
        if settings.mutual_tls:
            context.load_verify_locations(settings.tls_ca)
            context.verify_mode = ssl.CERT_REQUIRED
        # The handshake is left to the request's own thread, where a slow client holds up no other.
        return context.wrap_socket(plain, server_side=True, do_handshake_on_connect=False)
    if ipaddress.ip_address(plain.getsockname()[0]).is_loopback or settings.plaintext:
        return plain
    plain.close()
    raise _in_the_clear(settings.metrics)


def _in_the_clear(address: str) -> StartupError:
    return StartupError(
        f"Listening on {address} without TLS would send tokens in the clear. "
        "Give --tls-cert and --tls-key, or --plaintext if the network is trusted."
    )


def peer_credentials(settings: NodeSettings) -> grpc.ChannelCredentials | None:
    if not settings.tls_cert:
        return None
    files = (settings.tls_ca, settings.tls_key, settings.tls_cert)
    return grpc.ssl_channel_credentials(*(_read(path) if path else None for path in files))


def _bind(where: str, flag: str) -> socket.socket:
    host, port = split_address(where)
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        return socket.create_server(address, family=family)
    except OSError as error:
        reason = (error.strerror or "").partition(" (")[0]
        raise StartupError(
            f"Cannot listen on {join_address(host, port)}: {reason}. Choose another with {flag}."
        ) from None


def _server_credentials(settings: NodeSettings) -> grpc.ServerCredentials | None:
    cert, key, ca = settings.tls_cert, settings.tls_key, settings.tls_ca
    if not (cert or key or ca or settings.mutual_tls):
        return None
    if not (cert and key):
        raise StartupError("TLS needs both --tls-cert and --tls-key.")
    if settings.mutual_tls and not ca:
        raise StartupError("--mutual-tls needs --tls-ca, to check clients' certificates with.")
    if settings.plaintext:
        raise StartupError("--plaintext contradicts --tls-cert. Give only one.")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)  # gRPC would not say what is wrong.
    try:
        context.load_cert_chain(cert, key, password="")
    except OSError:
        raise StartupError(f"{cert} and {key} are not a matching, unencrypted PEM pair.") from None
    try:
        if ca:
            context.load_verify_locations(ca)
    except OSError:
        raise StartupError(f"--tls-ca {ca} holds no PEM certificate.") from None
    return grpc.ssl_server_credentials(
        [(_read(key), _read(cert))],
        _read(ca) if settings.mutual_tls else None,
        require_client_auth=settings.mutual_tls,
    )


def _read(path: str) -> bytes:
    return Path(path).read_bytes()
