"""Reads what XXL-JOB's executors send, in the forms of every release and client. Pure."""

import json
from typing import Any, NamedTuple

from tickwell.values.limits import NAME_LENGTH
from tickwell.values.text import quoted

SUCCESS, FAILURE, TIMEOUT = 200, 500, 502
MOST_CALLBACKS = 10_000


class BadMessage(ValueError):
    """Its text is for whoever sent the message."""


class Registration(NamedTuple):
    app: str
    address: str


class Callback(NamedTuple):
    log_id: int
    code: int
    message: object  # pyxxl sends whatever the handler returned.


class Reply(NamedTuple):
    code: int
    message: str
    payload: object


class LogPage(NamedTuple):
    last_line: int
    text: str
    is_end: bool


def read_registration(body: bytes) -> Registration:
    fields = _object(_json(body), "The body")
    if (group := fields.get("registryGroup")) != "EXECUTOR":
        raise BadMessage(f"registryGroup is {quoted(group)}. Send 'EXECUTOR'.")
    app, address = (_text(fields, name) for name in ("registryKey", "registryValue"))
    if len(app) > NAME_LENGTH or not app.isprintable():
        raise BadMessage(f"registryKey is not a name of up to {NAME_LENGTH} printable characters.")
    return Registration(app, address)


def read_callbacks(body: bytes) -> tuple[list[Callback], list[str]]:
    """Also gives what is wrong with each item that it leaves out: one must not block the rest."""
    items = _json(body)
    if isinstance(items, dict):
        items = items.get("callbackList")  # From 3.5.
    if not isinstance(items, list):
        raise BadMessage("The body is neither a list nor an object with a callbackList.")
    if len(items) > MOST_CALLBACKS:
        raise BadMessage(f"The body has {len(items):,} results. Send {MOST_CALLBACKS:,} at most.")
    callbacks, problems = [], []
    for index, item in enumerate(items):
        try:
            fields = _object(item, "It")
            callbacks.append(Callback(_number(fields, "logId"), *_result(fields)))
        except BadMessage as error:
            problems.append(f"Result {index}: {error}")
    return callbacks, problems


def read_reply(body: bytes) -> Reply:
    envelope = _json(body)
    if isinstance(envelope, list) and envelope:  # How the Go executor refuses a run.
        code, message = _result(_object(envelope[0], "The reply"))
        return Reply(code, text_of(message), None)
    fields = _object(envelope, "The reply")
    payload = fields.get("data") or fields.get("content")  # Renamed in 3.3.
    return Reply(_number(fields, "code"), text_of(fields.get("msg")), payload)


def read_log_page(payload: object) -> LogPage:
    fields = _object(payload, "The log")
    text = text_of(fields.get("logContent"))
    return LogPage(_number(fields, "toLineNum"), text, fields.get("isEnd") is True)


def text_of(message: object) -> str:
    if message is None or isinstance(message, str):
        return message or ""
    return json_of(message)


def json_of(message: object) -> str:
    try:
        return json.dumps(message, ensure_ascii=False)
    except RecursionError:
        return '"(nested too deeply)"'


def _result(fields: dict[str, Any]) -> tuple[int, object]:
    if not fields.get("handleCode") and isinstance(nested := fields.get("executeResult"), dict):
        return _number(nested, "code"), nested.get("msg")  # Before 2.3.
    return _number(fields, "handleCode"), fields.get("handleMsg")


def _json(body: bytes) -> object:
    """Lenient, since a handler's message may hold anything, and its result must still count."""
    try:
        return json.loads(body.decode("utf-8-sig", errors="replace"), strict=False)
    except (ValueError, RecursionError) as error:
        raise BadMessage(f"The body is not JSON: {error}.") from None


def _object(value: object, what: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise BadMessage(f"{what} is not a JSON object.")
    return value


def _text(fields: dict[str, Any], name: str) -> str:
    if not isinstance(value := fields.get(name), str) or not value.strip():
        raise BadMessage(f"{name} is {quoted(value)}. Send text.")
    return value.strip()


def _number(fields: dict[str, Any], name: str) -> int:
    value = fields.get(name)
    if isinstance(value, str) and value.isdecimal() and len(value) < 20:
        value = int(value)  # Some serialisers quote 64-bit numbers, for JavaScript's sake.
    if type(value) is not int or not -(2**63) <= value < 2**63:
        raise BadMessage(f"{name} is {quoted(value)}. Send a 64-bit integer.")
    return value
