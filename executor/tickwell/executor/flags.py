"""An executor's flags, for both `tickwell executor` and `python -m tickwell`."""

import logging
import os
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from tickwell.errors import InvalidInput
from tickwell.executor.capacity import (
    DEFAULT_DRAIN,
    DEFAULT_SLOTS,
    DEFAULT_THREADS,
    ExecutorOptions,
)
from tickwell.json_logs import start_json_logging
from tickwell.values.text import quoted
from tickwell.values.variables import variable_for


class Flag(NamedTuple):
    name: str
    kind: type  # A list is a flag that may be repeated, or hold several values with commas between.
    metavar: str | None
    meaning: str

    @property
    def identifier(self) -> str:
        return self.name.removeprefix("--").replace("-", "_")


APP_MEANING = "With no module: the app whose programs to run."
FLAGS = (
    Flag("--slots", int, "N", f"The most attempts at once.  [default: {DEFAULT_SLOTS}]"),
    Flag(
        "--threads",
        int,
        "N",
        f"How many of those may be `def` or isolated.  [default: {DEFAULT_THREADS}]",
    ),
    Flag(
        "--drain", str, "TIME", f"How long handlers get after SIGTERM.  [default: {DEFAULT_DRAIN}]"
    ),
    Flag("--label", list, "K=V", "What jobs can choose this executor by. Repeatable."),
    Flag("--allow-scripts", bool, None, "Run the app's script and command jobs."),
    Flag("--allow-http", list, "PREFIX", "Make HTTP jobs' calls to URLs under this. Repeatable."),
    Flag("--log-format", str, "text|json", "With json, a JSON object to a line.  [default: text]"),
)
CONNECTION_FLAGS = (
    Flag("--url", str, "H:P,...", "The nodes.  [default: 127.0.0.1:7470]"),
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


def start_logging(values: Mapping[str, Any]) -> None:
    """Before the app is imported, so that the flag wins over its `logging.basicConfig`."""
    given = values["log_format"] or "text"
    if (log_format := given.strip().lower()) == "json":
        start_json_logging(logging.INFO)
    elif log_format != "text":
        raise InvalidInput(
            f"--log-format is {quoted(given)}. Use text or json.", field="log_format"
        )


def options_from(values: Mapping[str, Any]) -> ExecutorOptions:
    """`values` are by each flag's name as an identifier, such as `allow_http`."""
    return ExecutorOptions(
        slots=values["slots"],
        threads=values["threads"],
        drain=values["drain"],
        labels=_labels(_items(values["label"])),
        allow_scripts=values["allow_scripts"],
        allow_http=_items(values["allow_http"]),
    )


def _items(given: Iterable[str]) -> list[str]:
    return [item.strip() for each in given for item in each.split(",") if item.strip()]


def _labels(items: Iterable[str]) -> dict[str, str]:
    labels: dict[str, str] = {}
    for item in items:
        name, _, value = item.partition("=")
        if not (name and value):
            raise InvalidInput(
                f"--label is {quoted(item)}. Write name=value, such as region=eu.", field="labels"
            )
        if labels.setdefault(name, value) != value:
            raise InvalidInput(
                f"--label gives {quoted(name)} two values. Keep one.", field="labels"
            )
    return labels
