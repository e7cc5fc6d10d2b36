"""The flags that say how to reach the nodes, for both `tickwell` and `python -m tickwell`."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from tickwell.values.variables import variable_for
from tickwell.values.wire import DEFAULT_ADDRESS


class Flag(NamedTuple):
    name: str
    kind: type  # A list is a flag that may be repeated, or hold several values with commas between.
    metavar: str | None
    meaning: str

    @property
    def identifier(self) -> str:
        return self.name.removeprefix("--").replace("-", "_")


CONNECTION_FLAGS = (
    Flag("--url", str, "H:P,...", f"The nodes.  [default: {DEFAULT_ADDRESS}]"),
    Flag("--token", str, "TOKEN", "The credential; safer in TICKWELL_TOKEN."),
    Flag("--tls", bool, None, "Connect with TLS."),
    Flag("--tls-ca", str, "FILE", "The CA that signs the nodes' certificates."),
    Flag("--tls-cert", str, "FILE", "This client's certificate, for mutual TLS."),
    Flag("--tls-key", str, "FILE", "Its private key."),
)


def export_connection(values: Mapping[str, Any]) -> None:
    """As variables, the connection's flags also reach any client that a handler makes."""
    for flag in CONNECTION_FLAGS:
        if value := values[flag.identifier]:
            os.environ[variable_for(flag.name)] = "1" if value is True else value
