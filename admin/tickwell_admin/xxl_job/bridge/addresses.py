"""Which addresses a bridge will call."""

import ipaddress
import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from tickwell.values.addresses import join_address
from tickwell.values.text import quoted

Network = ipaddress.IPv4Network | ipaddress.IPv6Network

URL_LENGTH = 200  # It is the executor's name in the cluster.
_HOST_NAME = re.compile(r"(?:[a-z0-9_-]{1,63}\.)*(?!0x)[a-z0-9_-]{0,62}[a-z_][a-z0-9_-]*\.?")
_PATH = re.compile(r"(?:/[\w~-][\w.~-]*)*", re.ASCII)


def executor_url(text: str, networks: Sequence[Network] = ()) -> str:
    """The one spelling of an executor's base URL. Raises ValueError for one not to be called."""
    text = text.strip()
    try:
        parts = urlsplit(text if "://" in text else f"http://{text}")
        host, path = parts.hostname or "", parts.path.rstrip("/")
        port = parts.port if parts.port is not None else {"https": 443}.get(parts.scheme, 80)
        url = f"{parts.scheme}://{join_address(host, port)}{path}"
        plain = not ("@" in parts.netloc or parts.query or parts.fragment or "%" in host)
        if not (parts.scheme in ("http", "https") and plain and port and _PATH.fullmatch(path)):
            raise ValueError
        if len(url) > URL_LENGTH:
            raise ValueError
        ip = None if _HOST_NAME.fullmatch(host) else ipaddress.ip_address(host)
    except ValueError:
        shown = quoted(text.rpartition("@")[2])  # What comes before an '@' may be a password.
        raise ValueError(
            f"{shown} is not an executor's address. Write http://host:port, in at most "
            f"{URL_LENGTH} characters, with no login or query."
        ) from None
    ip = getattr(ip, "ipv4_mapped", None) or ip
    if networks and not (ip and any(ip in network for network in networks)):
        raise ValueError(f"{url} is not an IP address within the bridge's --network.")
    if not networks and ip and (ip.is_link_local or ip.is_multicast or ip.is_unspecified):
        raise ValueError(f"{url} is a link-local, multicast or unspecified address.")
    return url
