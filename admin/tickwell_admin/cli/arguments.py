"""A run's arguments on the command line."""

import sys
from typing import Any

import click
import msgspec

from tickwell.client.change import NOTHING_STORED
from tickwell.errors import InvalidInput
from tickwell.values.text import quoted

_HOW = """Write name=value, or one JSON object in quotes: '{"order_id": 42}'."""

arguments_argument = click.argument("words", metavar="[NAME=VALUE... | JSON | -]", nargs=-1)


def read_arguments(words: tuple[str, ...]) -> dict[str, Any]:
    """Numbers stay as they were typed, digit for digit."""
    arguments: dict[str, Any] = {}
    for word in words:
        if word == "-":
            given = _json_object(sys.stdin.read())
        elif word.lstrip().startswith("{"):
            given = _json_object(word)
        else:
            name, equals, value = word.partition("=")
            if not (name and equals):
                raise _invalid(f"{quoted(word)} is not an argument. {_HOW}")
            given = {name: _json_or_text(name, value)}
        if repeated := given.keys() & arguments.keys():
            raise _invalid(f"argument {quoted(min(repeated))} is given twice. Keep one.")
        arguments |= given
    return arguments


def _json_object(text: str) -> dict[str, Any]:
    try:
        return msgspec.json.decode(text, type=dict[str, msgspec.Raw])
    except (ValueError, RecursionError, msgspec.DecodeError) as error:
        raise _invalid(f"{quoted(text)} is not a JSON object ({error}). {_HOW}") from None


def _json_or_text(name: str, value: str) -> object:
    try:
        return msgspec.json.decode(value, type=msgspec.Raw)
    except (ValueError, RecursionError, msgspec.DecodeError) as error:
        if value.startswith(("{", "[")):  # Most likely JSON whose quotes the shell has taken.
            raise _invalid(
                f"argument {quoted(name)} is {quoted(value)}, which starts like JSON but is not "
                f"({error}). Put it in single quotes; for text, in double quotes inside those."
            ) from None
        return value


def _invalid(message: str) -> InvalidInput:
    return InvalidInput(f"{message} {NOTHING_STORED}", field="arguments")
