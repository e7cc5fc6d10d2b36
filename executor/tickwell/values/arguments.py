"""What a run's arguments must be."""

import re

import msgspec

from tickwell.values import limits
from tickwell.values.text import quoted

SURELY_WITHIN_LIMITS = 2 * limits.ARGUMENTS_DEPTH  # Characters.

_skim = msgspec.json.Decoder(msgspec.Raw).decode
_STRINGS_AND_BRACKETS = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[\]{}]')


def arguments_problem(text: str) -> str | None:
    """Why this JSON text cannot be a run's arguments, or None if it can."""
    if len(text) > SURELY_WITHIN_LIMITS and (problem := excess_of(text)):
        return problem
    try:
        _skim(text)
    except msgspec.DecodeError as error:
        return f'arguments {quoted(text)} are not JSON ({error}). Give an object: {{"id": 42}}.'
    if text[0] != "{" and not text.lstrip().startswith("{"):
        return f'arguments {quoted(text)} are not a JSON object. Name each one: {{"id": 42}}.'
    return None


def excess_of(text: str) -> str | None:
    """Which limit this JSON text passes, if any."""
    if len(text) > limits.ARGUMENTS_BYTES // 4:
        size = len(text.encode())
        if size > limits.ARGUMENTS_BYTES:
            return (
                f"arguments are {size:,} bytes as JSON and the limit is 256 KiB. "
                "Store the data elsewhere and pass its id."
            )
    if text.count("{") + text.count("[") > limits.ARGUMENTS_DEPTH and _too_deep(text):
        return f"arguments are nested more than {limits.ARGUMENTS_DEPTH} levels deep. Flatten them."
    return None


def _too_deep(text: str) -> bool:
    depth = 0
    for token in _STRINGS_AND_BRACKETS.findall(text):
        if token in "[{":
            depth += 1
            if depth > limits.ARGUMENTS_DEPTH:
                return True
        elif token in "]}":
            depth -= 1
    return False
