"""For commands that work with the API's messages themselves."""

import json
from itertools import starmap
from typing import Any

from google.protobuf.message import Message

from tickwell.values.instants import SECOND, from_us
from tickwell_admin.cli import times
from tickwell_admin.json_messages import to_json


def as_json(message: Message) -> object:
    """With times and lengths of time as every command prints them."""
    return json.loads(
        to_json(message), object_pairs_hook=lambda pairs: dict(starmap(_plain, pairs))
    )


def _plain(name: str, value: Any) -> tuple[str, object]:
    if not name.endswith("_us"):
        return name, value
    shown = from_us(value) if name.endswith("_at_us") else value / SECOND
    return name.removesuffix("_us"), shown if value else None


def shown_at(us: int) -> str | None:
    return times.shown(from_us(us)) if us else None
