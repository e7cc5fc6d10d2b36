"""Which URLs an executor's `--allow-http PREFIX` covers. The leader routes by the same rule."""

import re
from urllib.parse import SplitResult, unquote, urlsplit

_PORTS = {"http": 80, "https": 443}


def url_is_under(url: str, prefix: str) -> bool:
    """The same scheme, host and port, and a path at or below the prefix's, without any `..`."""
    if not same_origin(url, prefix):
        return False
    wanted, allowed = urlsplit(url), urlsplit(prefix)
    if not wanted.hostname:
        return False
    if ".." in unquote(wanted.path).replace("\\", "/").replace(";", "/").split("/"):
        return False
    return f"{wanted.path}/".startswith(f"{allowed.path.rstrip('/')}/")


def same_origin(url: str, other: str) -> bool:
    try:
        return _origin(urlsplit(url)) == _origin(urlsplit(other))
    except ValueError:
        return False


def without_login(url: str) -> str:
    return re.sub(r"^([^/]*//)[^/?#]*@", r"\1***@", url)


def _origin(url: SplitResult) -> tuple[str, str | None, int | None]:
    return url.scheme, url.hostname, url.port or _PORTS.get(url.scheme)
