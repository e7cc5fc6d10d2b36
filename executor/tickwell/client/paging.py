"""Reads the whole of a list that the API gives in pages."""

from collections.abc import Callable, Iterable
from typing import Any

from google.protobuf.message import Message

from tickwell.client.base import BaseClient
from tickwell.client.plan import Plan


def all_items[Page: Message, T](
    client: BaseClient, request: Any, page_type: type[Page], items: Callable[[Page], Iterable[T]]
) -> Plan[list[T]]:
    found: list[T] = []
    while True:
        page: Any = yield from client.nodes.call(request, page_type)
        found += items(page)
        if not page.next_cursor:
            return found
        request.cursor = page.next_cursor
