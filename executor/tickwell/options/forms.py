"""An option's value has three forms, and each can be given wherever the option is.

Python   Misfire("all", grace=timedelta(minutes=5))
plain    {"policy": "all", "grace": "5m"}            for files and JSON
text     all grace=5m                                for flags and tables
"""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import fields
from datetime import date, timedelta
from typing import Any

from tickwell.options.dates import date_ranges
from tickwell.options.parts import AnyOf, Parts
from tickwell.options.values import refused
from tickwell.values.durations import format_duration, parse_duration

type Plain = Any
"""What JSON can hold."""

_PART_NAME = re.compile(r"(?:^|(?<![\s,;])[\s,;]+)([A-Za-z][\w-]*)\s*=")


def to_plain(value: object) -> Plain:
    if isinstance(value, Parts):
        parts = {part.name: to_plain(getattr(value, part.name)) for part in fields(value)}
        given = {name: part for name, part in parts.items() if part not in (None, [], {})}
        first = next(iter(parts))
        return given[first] if list(given) == [first] and not isinstance(value, AnyOf) else given
    if isinstance(value, timedelta):
        return format_duration(parse_duration(value))
    if isinstance(value, tuple):
        return date_ranges(value) if value and isinstance(value[0], date) else list(value)
    return value


def to_text(option: str, plain: Plain) -> str:
    if option == "arguments":
        return json.dumps(plain, ensure_ascii=False)
    if option == "labels":
        return ",".join(f"{name}={value}" for name, value in plain.items())
    if isinstance(plain, list):
        return ",".join(plain)
    if not isinstance(plain, dict):
        return str(plain)
    return " ".join(
        part if name in ("policy", "name") else f"{name}={to_text(name, part)}"
        for name, part in plain.items()
    )


def named_parts(option: str, value: object, first: str) -> dict[str, Any]:
    """The parts of a plain or a text value. One that has no name is the `first`."""
    if isinstance(value, Mapping):
        named = [(str(name), part) for name, part in value.items()]
    elif isinstance(value, str):
        head, *rest = _PART_NAME.split(value.strip())
        named = [(first, head)] if head or not rest else []
        named += zip(rest[::2], map(str.strip, rest[1::2]), strict=True)
    else:
        named = [(first, value)]
    parts = {name.lower().replace("-", "_"): part for name, part in named}
    if len(parts) < len(named):
        raise refused(option, value, "It gives one of its parts twice. Keep one.")
    return {name: part for name, part in parts.items() if part is not None}


def made[V: Parts](kind: type[V], value: object) -> V:
    """A value with parts, from any of its forms."""
    if isinstance(value, kind):
        return value
    make: Callable[..., V] = kind
    first = fields(kind)[0].name
    # Free text may hold "=", and so has no text form with parts.
    if first in ("source", "url"):
        parts = named_parts(first, value if isinstance(value, Mapping) else {first: value}, first)
        return make(**{first: "", **parts})
    return make(**named_parts(kind.__name__.lower(), value, first))
