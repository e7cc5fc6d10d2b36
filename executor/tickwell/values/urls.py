"""Which URLs an executor's `--allow-http PREFIX` covers. The leader routes by the same rule."""

from urllib.parse import SplitResult, unquote, urlsplit

_PORTS = {"http": 80, "https": 443}


def url_is_under(url: str, prefix: str) -> bool:
    """The same scheme, host and port, and a path at or below the prefix's, without any `..`."""
    try:
        wanted, allowed = urlsplit(url), urlsplit(prefix)
        if not wanted.hostname or _origin(wanted) != _origin(allowed):
            return False
    except ValueError:
        return False
    if ".." in unquote(wanted.path).replace("\\", "/").replace(";", "/").split("/"):
        return False
    return f"{wanted.path}/".startswith(f"{allowed.path.rstrip('/')}/")


def _origin(url: SplitResult) -> tuple[str, str | None, int | None]:
    return url.scheme, url.hostname, url.port or _PORTS.get(url.scheme)
