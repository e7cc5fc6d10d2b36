"""The options of a `mysql://` URL, which a node and the XXL-JOB importer both read."""

import ssl
from collections.abc import Mapping

from tickwell.values.text import quoted


def connection_arguments(flag: str, query: Mapping[str, object]) -> dict[str, object]:
    """The driver's arguments for them. Raises `ValueError`, naming the `flag` that had the URL."""
    options = {name.lower().replace("-", "_"): str(value) for name, value in query.items()}
    arguments: dict[str, object] = {"charset": "utf8mb4"}
    if tls := _tls(flag, options):
        arguments["ssl"] = tls
    else:
        arguments["allow_public_key_retrieval"] = True  # MySQL 8's login needs one or the other.
    if socket := options.get("unix_socket"):
        arguments["unix_socket"] = socket
    return arguments


def _tls(flag: str, options: dict[str, str]) -> ssl.SSLContext | None:
    """Reads the options of the `mysql` client: ssl-mode, ssl-ca, ssl-cert and ssl-key."""
    known = {"ssl_mode", "ssl_ca", "ssl_cert", "ssl_key", "unix_socket", "charset"}
    modes = ("DISABLED", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY")
    if unknown := sorted(options.keys() - known):
        names = ", ".join(sorted(known))
        raise ValueError(f"{flag} has the unknown option {quoted(unknown[0])}. Known: {names}.")
    implied = "VERIFY_IDENTITY" if options.keys() & {"ssl_ca", "ssl_cert"} else "DISABLED"
    mode = options.get("ssl_mode", implied).upper()
    if mode not in modes:
        raise ValueError(f"{flag} has ssl-mode {quoted(mode)}. Use one of {', '.join(modes)}.")
    if mode == "DISABLED":
        return None
    try:
        context = ssl.create_default_context(cafile=options.get("ssl_ca"))
        if "ssl_cert" in options:
            context.load_cert_chain(options["ssl_cert"], options.get("ssl_key"))
    except OSError as error:
        raise ValueError(f"Cannot read the TLS files that {flag} names: {error}") from None
    context.check_hostname = mode == "VERIFY_IDENTITY"
    if mode == "REQUIRED":
        context.verify_mode = ssl.CERT_NONE
    return context
