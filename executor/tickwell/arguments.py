"""Turns a run's arguments into JSON, refusing whatever would not arrive as it was given."""

import math
import re
from collections.abc import Mapping
from datetime import datetime
from pathlib import PurePath
from typing import Any, TypeAlias

import msgspec

from tickwell.errors import InvalidInput
from tickwell.values import limits
from tickwell.values.arguments import arguments_problem
from tickwell.values.text import quoted

Arguments: TypeAlias = Mapping[str, Any]

_PLAIN = {str, int, bool, type(None)}
_SURELY_WITHIN_LIMITS = 2 * limits.ARGUMENTS_DEPTH
_NAIVE_TIME = re.compile(r'T\d\d:\d\d:\d\d(?:\.\d+)?"')
_UNENCODABLE = (TypeError, ValueError, RecursionError, OverflowError, msgspec.EncodeError)


def _simpler(value: object) -> object:
    """The JSON form of what msgspec does not know but an executor can make again."""
    if hasattr(value, "model_dump"):  # Pydantic's
        return value.model_dump(mode="json", by_alias=True)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, msgspec.Raw):
        return None  # It is sent as it is. Only `to_builtins` asks.
    if isinstance(value, PurePath):
        return str(value)
    if isinstance(value, str):
        return "".join(value)
    if isinstance(value, int | float):
        return int(value) if isinstance(value, int) else float(value)
    raise TypeError(f"a {type(value).__name__} has no JSON form")


_encode = msgspec.json.Encoder(enc_hook=_simpler).encode


def encode_arguments(arguments: Arguments | None) -> str:
    if arguments is None:
        return ""
    if type(arguments) is not dict:
        arguments = _as_dict(arguments)
    try:
        "".join(arguments)  # The quickest check that every name is text.
        text = _encode(arguments).decode()
    except _UNENCODABLE:
        raise _unencodable(arguments) from None
    # NaN becomes null. Look inside the values only if the text shows a sign of trouble.
    if "null" in text or ("T" in text and _NAIVE_TIME.search(text)):
        for name, value in arguments.items():
            if type(value) not in _PLAIN:
                simple = msgspec.to_builtins(value, builtin_types=[datetime], enc_hook=_simpler)
                _refuse_losses(name, simple)
    if len(text) > _SURELY_WITHIN_LIMITS and _may_pass_a_limit(text):
        _refuse_excess(arguments, text)
    return text


def _as_dict(arguments: object) -> dict[str, Any]:
    if not isinstance(arguments, Mapping):
        raise _invalid(f"arguments are {quoted(arguments)}. Name each one: {{'order_id': 42}}.")
    return dict(arguments)


def _unencodable(arguments: Arguments) -> InvalidInput:
    for name, value in arguments.items():
        if not isinstance(name, str):
            return _invalid(f"arguments have the name {quoted(name)}. Every name must be text.")
        try:
            _encode({name: value})
        except RecursionError:
            return _invalid(
                f"argument {quoted(name)} contains itself, or is nested too deep. Flatten it."
            )
        except _UNENCODABLE as error:
            return _invalid(
                f"argument {quoted(name)} is {quoted(value)}, which cannot be JSON: {error}. "
                "Pass its id, or plain data."
            )
    return _invalid("arguments changed while they were being read. Pass a copy.")


def _refuse_losses(name: str, value: object) -> None:
    pending = [value]
    while pending:
        part = pending.pop()
        if isinstance(part, dict):
            pending += part.values()
        elif isinstance(part, list | tuple):
            pending += part
        elif isinstance(part, float) and not math.isfinite(part):
            raise _invalid(
                f"argument {quoted(name)} holds {part}, which JSON has no number for. "
                "Pass None, or text."
            )
        elif isinstance(part, datetime) and part.utcoffset() is None:
            raise _invalid(
                f"argument {quoted(name)} holds {part.isoformat()}, which has no zone, so another "
                "machine could take it for another instant. Give it a tzinfo, or pass text."
            )


def _may_pass_a_limit(text: str) -> bool:
    return (
        len(text) > limits.ARGUMENTS_BYTES // 4
        or text.count("{") + text.count("[") > limits.ARGUMENTS_DEPTH
    )


def _refuse_excess(arguments: Arguments, text: str) -> None:
    if problem := arguments_problem(text):
        alone = {name: _encode({name: value}).decode() for name, value in arguments.items()}
        guilty = max(
            alone, key=lambda name: (bool(arguments_problem(alone[name])), len(alone[name]))
        )
        raise _invalid(f"With argument {quoted(guilty)}, the {problem}")


def _invalid(message: str) -> InvalidInput:
    return InvalidInput(message, field="arguments")
