"""Where the nodes are, and the credentials for them."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import grpc

from tickwell.connection.dev_token import find_dev_token
from tickwell.connection.tls import Tls
from tickwell.errors import InvalidInput
from tickwell.values.addresses import join_address, split_address
from tickwell.values.text import quoted
from tickwell.values.wire import CHANNEL_OPTIONS, DEFAULT_ADDRESS, target_of

_TLS_SCHEMES = {"grpcs", "https"}
_SCHEMES = {"", "grpc", "http", "tcp", "tickwell", *_TLS_SCHEMES}
_TOKEN = re.compile(r"[ -~]+")  # All that gRPC metadata can carry.


@dataclass(frozen=True)
class Settings:
    addresses: tuple[str, ...]
    token: str = field(default="", repr=False)
    tls: Tls | None = None

    @classmethod
    def resolve(
        cls,
        url: str | Sequence[str] | None = None,
        token: str | None = None,
        tls: Tls | bool | None = None,
    ) -> Self:
        """Takes what is not given from the TICKWELL_* variables. Raises `InvalidInput`."""
        addresses, schemes = _parse_url(url or os.environ.get("TICKWELL_URL") or DEFAULT_ADDRESS)
        token = token or os.environ.get("TICKWELL_TOKEN") or find_dev_token(addresses) or ""
        return cls(addresses, _checked_token(token), _choose_tls(tls, schemes))

    @property
    def metadata(self) -> tuple[tuple[str, str], ...]:
        return (("authorization", f"Bearer {self.token}"),) if self.token else ()

    def channel(self, address: str) -> grpc.Channel:
        if self.tls is None:
            return grpc.insecure_channel(target_of(address), CHANNEL_OPTIONS)
        return grpc.secure_channel(target_of(address), self.tls.credentials(), CHANNEL_OPTIONS)

    def aio_channel(self, address: str) -> grpc.aio.Channel:
        if self.tls is None:
            return grpc.aio.insecure_channel(target_of(address), CHANNEL_OPTIONS)
        return grpc.aio.secure_channel(target_of(address), self.tls.credentials(), CHANNEL_OPTIONS)


def _parse_url(url: str | Sequence[str]) -> tuple[tuple[str, ...], set[str]]:
    if isinstance(url, list | tuple) and all(isinstance(part, str) for part in url):
        url = ",".join(url)
    if not isinstance(url, str) or not url.replace(",", "").strip():
        raise InvalidInput(f"url {quoted(url)} is not an address. Write host:port.", field="url")
    addresses, schemes = [], set()
    for part in filter(None, map(str.strip, url.split(","))):
        scheme, _, rest = part.rpartition("://")
        if scheme.lower() not in _SCHEMES:
            raise InvalidInput(
                f"url has the scheme {quoted(scheme)}. Write a node's host:port, "
                "or grpcs://host:port for TLS.",
                field="url",
            )
        try:
            host, port = split_address(f"127.0.0.1{rest}" if rest.startswith(":") else rest)
        except ValueError as error:
            raise InvalidInput(f"url {error}", field="url") from None
        addresses.append(join_address(host, port))
        schemes.add(scheme.lower())
    return tuple(dict.fromkeys(addresses)), schemes


def _checked_token(token: str) -> str:
    # A token read from a file or a secret store often ends in a newline.
    if isinstance(token, str) and (not token.strip() or _TOKEN.fullmatch(token.strip())):
        return token.strip()
    raise InvalidInput(
        "token is not printable ASCII text. Copy it again from where it was issued.", field="token"
    )


def _choose_tls(tls: Tls | bool | None, schemes: set[str]) -> Tls | None:
    asked_by_url = bool(schemes & _TLS_SCHEMES)
    if isinstance(tls, Tls):
        chosen: Tls | None = tls
    elif tls is None or tls is True:
        chosen = Tls.from_environment() or (Tls() if tls or asked_by_url else None)
    elif tls is not False:
        raise InvalidInput(f"tls is {quoted(tls)}. Give True, False or Tls(ca=...).", field="tls")
    elif asked_by_url:
        raise InvalidInput("tls is False, but the url asks for TLS. Drop one.", field="tls")
    else:
        chosen = None
    if chosen:
        chosen.credentials()  # A wrong path is better found now than at the first call.
    return chosen
