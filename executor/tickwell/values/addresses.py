"""Network addresses, as people type them."""

from urllib.parse import urlsplit

from tickwell.values.text import quoted
from tickwell.values.wire import DEFAULT_PORT


def split_address(text: str, default_port: int = DEFAULT_PORT) -> tuple[str, int]:
    """The host and port of `host`, `host:port`, `[v6]:port` or `scheme://host:port`.

    Raises ValueError, with a message that quotes the text.
    """
    bare = text.strip().split("://")[-1]
    try:
        parts = urlsplit(f"//{bare}")
        host, port = parts.hostname, parts.port
        if not host or parts.path.strip("/") or parts.username or " " in host:
            raise ValueError
    except ValueError:
        shown = quoted(bare.rpartition("@")[2])  # What comes before an '@' may be a password.
        raise ValueError(f"{shown} is not an address. Write host:port.") from None
    return host, default_port if port is None else port


def join_address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
