"""Reads a list that the API gives in pages."""

from collections.abc import Iterator
from typing import Any

from google.protobuf.message import Message

from tickwell.client import Client


def all_pages[Response: Message](
    client: Client, request: Any, response_type: type[Response]
) -> Iterator[Response]:
    while True:
        page: Any = client.call(request, response_type)
        yield page
        if not page.next_cursor:
            return
        request.cursor = page.next_cursor
