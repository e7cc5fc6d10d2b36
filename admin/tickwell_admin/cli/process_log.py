"""The log that a long-running command writes to standard error."""

import logging
from datetime import datetime

import click

from tickwell_admin.cli.flags import flag
from tickwell_admin.cli.terminal import inert

log_level_flag = flag(
    "--log-level",
    type=click.Choice(["debug", "info", "warning", "error"], case_sensitive=False),
    default="info",
    show_default=True,
    help="The least that Tickwell logs.",
)


def start_logging(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter("%(asctime)s %(levelname)-7s %(name)s: %(message)s"))
    # Libraries stay at warnings: at lower levels, database drivers log the values that they send.
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("tickwell").setLevel(level.upper())


class _Formatter(logging.Formatter):
    def formatTime(self, record: logging.LogRecord, datefmt: str | None = None) -> str:
        return datetime.fromtimestamp(record.created).astimezone().isoformat("T", "milliseconds")

    def format(self, record: logging.LogRecord) -> str:
        # Further lines are indented, so that no text can pass for a record of its own.
        return inert(super().format(record)).replace("\n", "\n    ")
