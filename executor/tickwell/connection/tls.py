"""How a connection is encrypted."""

import os
from dataclasses import dataclass, field
from pathlib import Path

import grpc

from tickwell.errors import InvalidInput
from tickwell.values.text import quoted
from tickwell.values.variables import OFF, ON

type Pem = str | os.PathLike[str] | bytes
"""The path of a PEM file, or its content."""


@dataclass(frozen=True, kw_only=True)
class Tls:
    """TLS for the connection to the nodes. Each part is the path of a PEM file, or its content.

    `ca` signs the nodes' certificates; without it, gRPC's default roots are trusted. `cert` and
    `key` are this client's own, for nodes that ask for mutual TLS.
    """

    ca: Pem | None = None
    cert: Pem | None = None
    key: Pem | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if (self.cert is None) != (self.key is None):
            missing = "key" if self.key is None else "cert"
            raise InvalidInput(
                f"The TLS {missing} is missing. Give both a cert and its key, or neither.",
                field="tls",
            )

    @staticmethod
    def from_environment() -> Tls | None:
        ca, cert, key = (
            os.environ.get(f"TICKWELL_TLS_{part}") or None for part in ("CA", "CERT", "KEY")
        )
        switch = os.environ.get("TICKWELL_TLS", "")
        if switch.strip().lower() not in ON | OFF:
            raise InvalidInput(f"TICKWELL_TLS is {quoted(switch)}. Set it to 1 or 0.", field="tls")
        if ca or cert or key or switch.strip().lower() in ON:
            return Tls(ca=ca, cert=cert, key=key)
        return None

    def credentials(self) -> grpc.ChannelCredentials:
        """Reads the files anew, so that a new connection picks up renewed certificates."""
        return grpc.ssl_channel_credentials(
            root_certificates=_read("ca", self.ca),
            private_key=_read("key", self.key),
            certificate_chain=_read("cert", self.cert),
        )


def _read(part: str, pem: Pem | None) -> bytes | None:
    if pem is None:
        return None
    if isinstance(pem, bytes):
        content, source = pem, "value"
    elif isinstance(pem, str) and "-----BEGIN" in pem:
        content, source = pem.encode(), "value"
    else:
        source = f"file {quoted(os.fspath(pem))}"
        try:
            content = Path(pem).expanduser().read_bytes()
        except OSError as error:
            raise InvalidInput(
                f"The TLS {part} {source} cannot be read: {error.strerror}.", field="tls"
            ) from None
    if b"-----BEGIN" not in content:
        raise InvalidInput(
            f"The TLS {part} {source} is not PEM, which starts with '-----BEGIN'.", field="tls"
        )
    return content
