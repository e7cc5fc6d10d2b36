"""Turns a database URL, as people write it, into one for our drivers."""

import re
from pathlib import Path
from urllib.parse import unquote

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from tickwell.values.text import quoted, suggestion
from tickwell_scheduler.settings import StartupError

_DRIVERS = {
    "sqlite": "sqlite+aiosqlite",
    "sqlite3": "sqlite+aiosqlite",
    "postgresql": "postgresql+asyncpg",
    "postgres": "postgresql+asyncpg",
    "mysql": "mysql+asyncmy",
    "mariadb": "mysql+asyncmy",
}
_FORMS = "Write sqlite:///PATH, postgresql://USER:PASSWORD@HOST/NAME or mysql://..."
_AT_BEFORE_THE_LAST = re.compile(r"@(?=[^/?]*@)")
# asyncpg would take these of libpq's options for settings of the server. None is needed.
_PASSED_OVER = ["application_name", "fallback_application_name", "connect_timeout", "sslsni"]
_PASSED_OVER += ["keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count"]
_PASSED_OVER += ["sslcompression"]
_PROTECTIONS_IT_LACKS = ["channel_binding", "gssencmode"]


def parse_url(text: str) -> URL:
    # No message here quotes the text, since it may hold a password.
    try:
        url = make_url(_AT_BEFORE_THE_LAST.sub("%40", text.strip()))
    except ArgumentError, ValueError:
        raise StartupError(f"--db is not a database URL. {_FORMS}") from None
    kind = url.drivername.lower().partition("+")[0]
    if kind not in _DRIVERS:
        hint = suggestion(kind, ["sqlite", "postgresql", "mysql"])
        raise StartupError(f"--db names an unknown database, {quoted(kind)}.{hint} {_FORMS}")
    url = url.set(drivername=_DRIVERS[kind])
    if url.get_backend_name() == "sqlite":
        if url.host or not url.database or url.database == ":memory:":
            raise StartupError("--db needs a file: sqlite:///relative.db or sqlite:////absolute.db")
        return url.set(database=str(Path(url.database).expanduser().resolve()))
    if "@" in (url.database or "") or "@" in (url.host or ""):
        raise StartupError("--db has '@' and '/' in its password. Write them as %40 and %2F.")
    if not url.database:
        raise StartupError(f"--db names no database. {_FORMS}")
    return url


def asyncpg_dsn(url: URL) -> str:
    """asyncpg reads libpq's options, such as sslmode, only from this."""
    for option in _PROTECTIONS_IT_LACKS:
        if url.query.get(option, "prefer") not in ("prefer", "disable"):
            raise StartupError(
                f"--db requires {option}, which the driver cannot do. "
                "Leave that out, and use sslmode=verify-full."
            )
    dsn = url.set(drivername="postgresql")
    dsn = dsn.difference_update_query([*_PASSED_OVER, *_PROTECTIONS_IT_LACKS])
    return dsn.render_as_string(hide_password=False)


def describe(url: URL) -> str:
    """The URL without its driver, password or options: safe to show."""
    bare = URL.create(url.get_backend_name(), url.username, None, url.host, url.port, url.database)
    return unquote(bare.render_as_string())
