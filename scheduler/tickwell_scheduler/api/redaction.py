"""Leaves out the fields that the proto marks as secret, with `debug_redact`."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from google.protobuf.message import Message


def redacted[M: Message](message: M) -> M:
    if not _may_hold_secrets(message.DESCRIPTOR):
        return message
    copy = type(message)()
    copy.CopyFrom(message)
    _clear_secrets(copy)
    return copy


@cache
def _may_hold_secrets(descriptor: Any) -> bool:
    reached = [descriptor]
    for each in reached:
        for field in each.fields:
            if field.GetOptions().debug_redact:
                return True
            if field.message_type and field.message_type not in reached:
                reached.append(field.message_type)
    return False


def _clear_secrets(message: Message) -> None:
    for field, value in message.ListFields():
        if field.GetOptions().debug_redact:
            message.ClearField(field.name)
        elif field.message_type and _may_hold_secrets(field.message_type):
            for inner in _messages_in(value):
                _clear_secrets(inner)


def _messages_in(value: Any) -> Iterable[Message]:
    """The value of a field: one message, a list of them, or a map."""
    if isinstance(value, Message):
        return [value]
    messages: Iterable[Message] = value.values() if hasattr(value, "values") else value
    return messages
