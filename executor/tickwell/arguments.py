"""Turns a run's arguments into JSON, refusing whatever would not arrive as it was given."""

import math
import re
from collections.abc import Mapping
from datetime import datetime
from pathlib import PurePath
from typing import Any

import msgspec

from tickwell.errors import InvalidInput
from tickwell.values.arguments import SURELY_WITHIN_LIMITS, excess_of
from tickwell.values.text import quoted

type Arguments = Mapping[str, Any]

_PLAIN = {str, int, bool, type(None)}
_NAIVE_TIME = re.compile(r'T\d\d:\d\d:\d\d(?:\.\d+)?"')
_NUMBER_AS_NAME = re.compile(r'\d":')
_MASK = "**********"
_UNENCODABLE = (TypeError, ValueError, RecursionError, OverflowError, msgspec.EncodeError)


class _Loss(ValueError):
    """Names something in a value that would arrive as something else, and says what to do."""


def _simpler(value: object) -> object:
    """The JSON form of what msgspec does not know but an executor can make again."""
    if hasattr(value, "model_dump"):  # Pydantic's
        dumped = value.model_dump(mode="json", by_alias=True)
        # Its JSON no longer shows what was lost. A model may be written to reveal its secrets.
        _refuse_losses(value.model_dump(), masked=_MASK in repr(dumped))
        return dumped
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
    # Look inside the values only if the text shows a sign of trouble. NaN becomes null.
    if (
        "null" in text
        or ("T" in text and _NAIVE_TIME.search(text))
        or (text.rfind("{") and _NUMBER_AS_NAME.search(text))
    ):
        _look_inside(arguments)
    if len(text) > SURELY_WITHIN_LIMITS and (excess := excess_of(text)):
        raise _invalid(f"With argument {quoted(_to_blame(arguments))}, the {excess}")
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
        except _Loss as loss:
            return _invalid(f"argument {quoted(name)} holds {loss}")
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


def _look_inside(arguments: Arguments) -> None:
    for name, value in arguments.items():
        if type(value) not in _PLAIN:
            simple = msgspec.to_builtins(value, builtin_types=[datetime], enc_hook=_simpler)
            try:
                _refuse_losses(simple)
            except _Loss as loss:
                raise _invalid(f"argument {quoted(name)} holds {loss}") from None


def _refuse_losses(value: object, *, masked: bool = False) -> None:
    pending = [value]
    while pending:
        part = pending.pop()
        if isinstance(part, dict):
            if twice := [key for key in part if not isinstance(key, str) and str(key) in part]:
                raise _Loss(f"the key {twice[0]} also as text, which JSON would merge. Keep one.")
            pending += part.values()
        elif isinstance(part, list | tuple | set | frozenset):
            pending += part
        elif isinstance(part, float) and not math.isfinite(part):
            raise _Loss(f"{part}, which JSON has no number for. Pass None, or text.")
        elif isinstance(part, datetime) and part.utcoffset() is None:
            raise _Loss(
                f"{part.isoformat()}, which has no zone, so another machine could take it for "
                "another instant. Give it a tzinfo, or pass text."
            )
        elif masked and hasattr(part, "get_secret_value"):
            raise _Loss(
                f"a {type(part).__name__}, which would arrive as {_MASK!r}. Pass an id, and let "
                "the handler look the secret up."
            )


def _to_blame(arguments: Arguments) -> str:
    alone = {name: _encode({name: value}).decode() for name, value in arguments.items()}
    return max(alone, key=lambda name: (bool(excess_of(alone[name])), len(alone[name])))


def _invalid(message: str) -> InvalidInput:
    return InvalidInput(message, field="arguments")
