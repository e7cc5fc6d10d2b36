"""An executor's flags, for both `tickwell executor` and `python -m tickwell`."""

import logging
from collections.abc import Iterable, Mapping
from typing import Any

from tickwell.connection.flags import Flag
from tickwell.errors import InvalidInput
from tickwell.executor.capacity import (
    DEFAULT_DRAIN,
    DEFAULT_SLOTS,
    DEFAULT_THREADS,
    ExecutorOptions,
)
from tickwell.json_logs import start_json_logging
from tickwell.values.text import quoted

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
