"""What `--log-format json` does, in a node, a console or an executor."""

import json
import logging
from datetime import UTC, datetime

from tickwell.context import running
from tickwell.values.text import inert_json

_IN_EVERY_RECORD = {*vars(logging.makeLogRecord({})), "message", "asctime"}


def start_json_logging(level: int) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(level=level, handlers=[handler])
    logging.captureWarnings(True)


def is_logging_json() -> bool:
    return any(isinstance(each.formatter, JsonFormatter) for each in logging.root.handlers)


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
    except TypeError, ValueError, RecursionError:
        return repr(value)
    return value
