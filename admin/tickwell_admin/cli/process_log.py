"""The log that a long-running command writes to standard error."""

import logging
from datetime import datetime

import click

from tickwell.json_logs import start_json_logging
from tickwell_admin.cli.flags import flag, together
from tickwell_admin.inert_text import inert

log_flags = together(
    flag(
        "--log-level",
        type=click.Choice(["debug", "info", "warning", "error"], case_sensitive=False),
        default="info",
        show_default=True,
        help="The least that Tickwell logs.",
    ),
    flag(
        "--log-format",
        type=click.Choice(["text", "json"], case_sensitive=False),
        default="text",
        show_default=True,
        help="With json, each record is one JSON object on a line.",
    ),
)


def start_logging(level: str, log_format: str) -> None:
    # Libraries stay at warnings: at lower levels, database drivers log the values that they send.
    if log_format == "json":
        start_json_logging(logging.WARNING)
    else:
        handler = logging.StreamHandler()
        handler.setFormatter(_Formatter("%(asctime)s %(levelname)-7s %(name)s: %(message)s"))
        logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("tickwell").setLevel(level.upper())


class _Formatter(logging.Formatter):
    def formatTime(self, record: logging.LogRecord, datefmt: str | None = None) -> str:
        return datetime.fromtimestamp(record.created).astimezone().isoformat("T", "milliseconds")

    def format(self, record: logging.LogRecord) -> str:
        # Further lines are indented, so that no text can pass for a record of its own.
        return inert(super().format(record)).replace("\n", "\n    ")
