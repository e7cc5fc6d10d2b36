"""How to reach etcd, and the checks that turn a bad setting into one clear error."""

import ipaddress
import ssl
from dataclasses import dataclass, field
from pathlib import Path

from tickwell.values.addresses import join_address, split_address
from tickwell.values.text import quoted

DEFAULT_PORT = 2379


@dataclass(frozen=True)
class EtcdSettings:
    """TLS is used if any file is named or any endpoint starts with https://."""

    endpoints: tuple[str, ...]
    user: str = ""
    password: str = field(default="", repr=False)
    ca_file: str = ""
    cert_file: str = ""
    key_file: str = ""


@dataclass(frozen=True)
class Endpoint:
    address: str
    tls: bool


def checked_endpoints(settings: EtcdSettings) -> list[Endpoint]:
    """The members to try. Raises ValueError if any of the settings cannot work."""
    if bool(settings.user) != bool(settings.password):
        raise ValueError("Logging in to etcd needs both a user and a password.")
    if bool(settings.cert_file) != bool(settings.key_file):
        raise ValueError("A client certificate for etcd needs both its file and its key's.")
    _check_tls_files(settings)

    if any("@" in text for text in settings.endpoints):  # Not quoted: it may hold a password.
        raise ValueError("An etcd endpoint holds '@'. Give the user and password on their own.")
    texts = [part.strip() for text in settings.endpoints for part in text.split(",")]
    parsed = [_parse(text) for text in texts if text]
    if not parsed:
        raise ValueError("No etcd endpoint is given. Write host:port.")
    schemes = {scheme for scheme, _ in parsed}
    tls = "https" in schemes or bool(settings.ca_file or settings.cert_file)
    if tls and "http" in schemes:
        raise ValueError(
            "An etcd endpoint starts with http://, but another setting asks for TLS. "
            "Write https://, or only host:port."
        )
    return list(dict.fromkeys(Endpoint(address, tls) for _, address in parsed))


def _parse(text: str) -> tuple[str, str]:
    scheme, _, rest = text.lower().rpartition("://")
    if scheme not in ("", "http", "https"):
        raise ValueError(f"The etcd endpoint {quoted(text)} is neither http:// nor https://.")
    if _is_bare_ipv6(rest):
        return scheme, join_address(rest, DEFAULT_PORT)
    try:
        return scheme, join_address(*split_address(rest, DEFAULT_PORT))
    except ValueError as error:
        raise ValueError(f"The etcd endpoint {error}") from None


def _is_bare_ipv6(text: str) -> bool:
    try:
        ipaddress.IPv6Address(text)
    except ValueError:
        return False
    return True


def _check_tls_files(settings: EtcdSettings) -> None:
    # gRPC would accept any bytes, and then fail every connection without saying why.
    files = {"CA": settings.ca_file, "certificate": settings.cert_file, "key": settings.key_file}
    for kind, path in files.items():
        try:
            read_if_named(path)
        except OSError as error:
            raise ValueError(f"Cannot read the etcd {kind} {path}: {error.strerror}.") from None
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if settings.ca_file:
        try:
            context.load_verify_locations(settings.ca_file)
        except ssl.SSLError:
            raise ValueError(f"The etcd CA {settings.ca_file} holds no PEM certificate.") from None
    if settings.cert_file:
        try:
            context.load_cert_chain(settings.cert_file, settings.key_file, password="")
        except ssl.SSLError:
            raise ValueError(
                f"The etcd certificate {settings.cert_file} and key {settings.key_file} "
                "are not a matching pair of unencrypted PEM files."
            ) from None


def read_if_named(path: str) -> bytes | None:
    return Path(path).read_bytes() if path else None
