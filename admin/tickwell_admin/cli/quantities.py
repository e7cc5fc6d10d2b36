"""Durations and sizes on the command line."""

import re
from typing import Any

import click

from tickwell.values.durations import parse_duration
from tickwell.values.limits import KIB
from tickwell.values.text import quoted

_SIZE = re.compile(r"(\d{1,15}(?:\.\d+)?)\s*(?:([kmg])i?)?b?", re.IGNORECASE)


def microseconds(_context: click.Context, _flag: click.Parameter, text: Any) -> int | None:
    """A click callback that reads a duration."""
    try:
        return None if text is None else parse_duration(text)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def size_in_bytes(_context: click.Context, _flag: click.Parameter, text: str) -> int:
    """A click callback that reads a size. KB and KiB are both 1,024 bytes."""
    size = _SIZE.fullmatch(text.strip())
    if not size:
        raise click.BadParameter(f"{quoted(text)} is not a size. Write 65536, 512KiB or 4MiB.")
    return round(float(size[1]) * int(KIB ** " kmg".index((size[2] or " ").lower())))


def duration(context: click.Context, flag: click.Parameter, text: str | None) -> str | None:
    """A click callback that checks a duration before anything is done, and leaves it as text."""
    microseconds(context, flag, text)
    return text
