"""The log that a long-running command writes to standard error."""

import json
import logging
from datetime import UTC, datetime

import click

from tickwell.context import running
from tickwell_admin.cli.flags import flag, together
from tickwell_admin.inert_text import inert, inert_json

log_format_flag = flag(
    "--log-format",
    type=click.Choice(["text", "json"], case_sensitive=False),
    default="text",
    show_default=True,
    help="With json, each record is one JSON object on a line.",
)

log_flags = together(
    flag(
        "--log-level",
        type=click.Choice(["debug", "info", "warning", "error"], case_sensitive=False),
        default="info",
        show_default=True,
        help="The least that Tickwell logs.",
    ),
    log_format_flag,
)

_IN_EVERY_RECORD = {*vars(logging.makeLogRecord({})), "message", "asctime"}


def start_logging(level: str, log_format: str) -> None:
    # Libraries stay at warnings: at lower levels, database drivers log the values that they send.
    if log_format == "json":
        start_json_logging(logging.WARNING)
    else:
        _log_with(_Formatter("%(asctime)s %(levelname)-7s %(name)s: %(message)s"), logging.WARNING)
    logging.getLogger("tickwell").setLevel(level.upper())


def start_json_logging(level: int) -> None:
    _log_with(JsonFormatter(), level)
    logging.captureWarnings(True)


def _log_with(formatter: logging.Formatter, level: int) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(formatter)
    logging.basicConfig(level=level, handlers=[handler])


class _Formatter(logging.Formatter):
    def formatTime(self, record: logging.LogRecord, datefmt: str | None = None) -> str:
        return datetime.fromtimestamp(record.created).astimezone().isoformat("T", "milliseconds")

    def format(self, record: logging.LogRecord) -> str:
        # Further lines are indented, so that no text can pass for a record of its own.
        return inert(super().format(record)).replace("\n", "\n    ")


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat("T", "milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            "pid": record.process,
        }
        if record.exc_info:
            fields["exception"] = self.formatException(record.exc_info)
        if run := running.get(None):
            fields |= {"job": run.job, "run_id": run.id, "attempt": run.attempt, "key": run.key}
        for name, value in vars(record).items():
            if name not in _IN_EVERY_RECORD:
                fields.setdefault(str(name), _fit_for_json(value))
        return inert_json(json.dumps(fields, ensure_ascii=False, default=str))


def _fit_for_json(value: object) -> object:
    try:
        json.dumps(value, default=str, allow_nan=False)
    except (TypeError, ValueError, RecursionError):
        return repr(value)
    return value
