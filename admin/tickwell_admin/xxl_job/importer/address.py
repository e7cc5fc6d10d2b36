"""Reads the URL of XXL-JOB's database, as typed or as pasted from its application.properties."""

import re
from typing import Any
from urllib.parse import parse_qsl, unquote

from tickwell.errors import InvalidInput
from tickwell.values.mysql import connection_arguments

# The password runs to the last @, so it may hold any character without being escaped.
_URL = re.compile(
    r"(?:jdbc:)?(?:mysql|mariadb)(?:\+\w+)?://(?:(?P<user>[^:/]*)(?::(?P<password>.*))?@)?"
    r"(?P<host>\[[\w:.]+\]|[\w.-]*)(?::(?P<port>\d{1,5}))?/(?P<name>[^/?@]+)/?(?:\?(?P<query>.*))?",
    re.IGNORECASE,
)
# Connector/J's options are in camel case. Of them, only those about TLS matter here.
_JDBC_OPTION = re.compile(r"[a-z]+[A-Z]\w*")


def connection_to(url: str) -> dict[str, Any]:
    """The driver's arguments. No message quotes the URL, since it holds a password."""
    found = _URL.fullmatch(url.strip())
    if not found or int(found["port"] or 0) > 65535:
        raise InvalidInput("--from is not a URL like mysql://USER:PASSWORD@HOST:3306/xxl_job.")
    query = dict(parse_qsl(found["query"] or ""))
    user = query.pop("user", unquote(found["user"] or ""))
    password = query.pop("password", unquote(found["password"] or ""))
    if not user:
        raise InvalidInput("--from names no user. Write mysql://USER:PASSWORD@HOST/xxl_job.")
    options = {name: value for name, value in query.items() if not _JDBC_OPTION.fullmatch(name)}
    if query.get("sslMode", "PREFERRED").upper() != "PREFERRED":
        options["ssl-mode"] = query["sslMode"]
    elif "true" in (query.get("useSSL"), query.get("requireSSL")):
        verified = query.get("verifyServerCertificate") == "true"
        options.setdefault("ssl-mode", "VERIFY_CA" if verified else "REQUIRED")
    try:
        arguments = connection_arguments("--from", options)
    except ValueError as error:
        raise InvalidInput(str(error)) from None
    return arguments | {
        "host": found["host"].strip("[]") or "localhost",
        "port": int(found["port"] or 3306),
        "user": user,
        "password": password,
        "database": unquote(found["name"]),
    }
