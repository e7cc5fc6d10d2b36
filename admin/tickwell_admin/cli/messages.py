"""For commands that work with the API's messages themselves."""

import json
import secrets
from collections.abc import Iterator
from itertools import starmap
from typing import Any, TypeVar

from google.protobuf.message import Message

from tickwell.client import Client
from tickwell.values.instants import SECOND, from_us
from tickwell_admin.cli import times
from tickwell_admin.json_messages import to_json

Response = TypeVar("Response", bound=Message)


def new_request_id() -> str:
    return secrets.token_urlsafe(16)


def all_pages(client: Client, request: Any, response_type: type[Response]) -> Iterator[Response]:
    while True:
        page: Any = client.call(request, response_type)
        yield page
        if not page.next_cursor:
            return
        request.cursor = page.next_cursor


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
