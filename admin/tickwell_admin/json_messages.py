"""The API's messages as JSON that is pleasant to write by hand. All of it follows the descriptors.

It reads protobuf's own JSON too. Beyond that, a field `x_json` is `x` and holds real JSON, `x_us`
may be written as `x` with "30m" or a time, enums are short and lower-case, and integers are
numbers: ids and times are microseconds, which JavaScript holds exactly until the year 2255.
"""

import re
from collections.abc import Callable
from datetime import datetime
from functools import cache
from typing import Any

import msgspec
from google.protobuf.descriptor import FieldDescriptor as Field
from google.protobuf.message import Message

from tickwell.errors import InvalidInput
from tickwell.values.durations import parse_duration
from tickwell.values.instants import to_us
from tickwell.values.text import quoted, suggestion

_EXACT_IN_JAVASCRIPT = 2**53
_TYPES: dict[int, type] = {
    Field.CPPTYPE_STRING: str,
    Field.CPPTYPE_BOOL: bool,
    Field.CPPTYPE_DOUBLE: float,
    Field.CPPTYPE_FLOAT: float,
}
_MALFORMED = (ValueError, TypeError, OverflowError, RecursionError, msgspec.DecodeError)

_Reader = Callable[[Any, msgspec.Raw], Any]  # Takes a field and its JSON, and gives its value.


def to_json(message: Message) -> bytes:
    return msgspec.json.encode(_members(message))


def _members(message: Message) -> dict[str, object]:
    members: dict[str, object] = {}
    for field in message.DESCRIPTOR.fields:
        value = getattr(message, field.name)
        if field.has_presence and not message.HasField(field.name):
            continue
        if _is_map(field):
            of_values = _value_field(field)
            members[field.name] = {key: _plain(of_values, value[key]) for key in sorted(value)}
        elif _is_repeated(field):
            members[field.name] = [_plain(field, each) for each in value]
        elif field.name.endswith("_json"):
            members[field.name.removesuffix("_json")] = _embedded(value)
        else:
            members[field.name] = _plain(field, value)
    return members


def _plain(field: Any, value: Any) -> object:
    if field.message_type:
        return _members(value)
    if field.enum_type:
        return _enum_names(field.enum_type).get(value, value)
    return str(value) if isinstance(value, int) and abs(value) > _EXACT_IN_JAVASCRIPT else value


def _embedded(text: str) -> object:
    """Digit for digit. An executor in another language may have sent a result that is not JSON."""
    try:
        return msgspec.json.decode(text, type=msgspec.Raw) if text else None
    except _MALFORMED:
        return text


def from_json(text: bytes, message: Message) -> None:
    """Fills the message. Raises `InvalidInput`, with the field and the item at fault."""
    try:
        text.decode()
        _fill(message, msgspec.Raw(text.removeprefix(b"\xef\xbb\xbf").strip() or b"{}"), "")
    except InvalidInput:
        raise
    except _MALFORMED as error:
        raise InvalidInput(f"The body is not a JSON object: {error}.") from None


def _fill(message: Message, text: msgspec.Raw, path: str) -> None:
    spellings = _spellings(message.DESCRIPTOR)
    given: dict[object, str] = {}
    for name, value in msgspec.json.decode(text, type=dict[str, msgspec.Raw]).items():
        if name not in spellings:
            own = [each for each in spellings if each.islower()]
            advice = suggestion(name, own) or f" There are: {', '.join(own) or 'none'}."
            raise InvalidInput(f"There is no field {quoted(path + name)}.{advice}", field=name[:80])
        if bytes(value) == b"null":
            continue
        field, read = spellings[name]
        if (rival := given.setdefault(field.containing_oneof or field, name)) != name:
            raise InvalidInput(f"Give {path}{rival} or {path}{name}, not both.", field=name)
        try:
            _set(message, field, read, value, path + name)
        except InvalidInput:
            raise
        except _MALFORMED as error:
            reason = str(error).replace("`", "").rstrip(".")[:300]
            raise InvalidInput(f"{path}{name}: {reason}.", field=name) from None


def _set(message: Message, field: Any, read: _Reader, text: msgspec.Raw, path: str) -> None:
    target = getattr(message, field.name)
    if _is_map(field):
        of_values = _value_field(field)
        for key, value in msgspec.json.decode(text, type=dict[str, msgspec.Raw]).items():
            if of_values.message_type:
                _fill(target[key], value, f"{path}.{key}.")
            else:
                target[key] = read(of_values, value)
    elif _is_repeated(field):
        items = msgspec.json.decode(text, type=list[msgspec.Raw])
        if not field.message_type:
            target.extend(read(field, item) for item in items)
            return
        for index, item in enumerate(items):
            try:
                _fill(target.add(), item, f"{path}[{index}].")
            except InvalidInput as error:
                error.item = index
                raise
    elif field.message_type:
        target.SetInParent()
        _fill(target, text, f"{path}.")
    else:
        setattr(message, field.name, read(field, text))


@cache
def _spellings(descriptor: Any) -> dict[str, tuple[Any, _Reader]]:
    spellings: dict[str, tuple[Any, _Reader]] = {}
    for field in descriptor.fields:
        spellings[field.name] = spellings[field.json_name] = (field, _scalar)
    for field in descriptor.fields:
        if field.name.endswith("_json"):
            spellings.setdefault(field.name.removesuffix("_json"), (field, _json_text))
        elif field.name.endswith("_us"):
            reader = _instant if f"_{field.name}".endswith("_at_us") else _duration
            spellings.setdefault(field.name.removesuffix("_us"), (field, reader))
    return spellings


def _scalar(field: Any, text: msgspec.Raw) -> object:
    if not field.enum_type:
        kind = _TYPES.get(field.cpp_type, int)
        return msgspec.json.decode(text, type=kind, strict=kind is not int)
    value: int | str = msgspec.json.decode(text, type=int | str)
    for number, name in _enum_names(field.enum_type).items():
        if value == number or str(value).lower() in (name, _enum_prefix(field.enum_type) + name):
            return number
    names = (name for number, name in _enum_names(field.enum_type).items() if number)
    raise ValueError(f"{quoted(value)} is not one of {', '.join(names)}")


def _json_text(_field: Any, text: msgspec.Raw) -> str:
    return msgspec.json.format(bytes(text), indent=-1).decode()


def _duration(_field: Any, text: msgspec.Raw) -> int:
    return parse_duration(msgspec.json.decode(text, type=str | float))


def _instant(_field: Any, text: msgspec.Raw) -> int:
    written = msgspec.json.decode(text, type=str)
    if not (moment := datetime.fromisoformat(written.strip().upper())).tzinfo:
        raise ValueError(f"{quoted(written)} has no zone. End it with Z or an offset like +08:00")
    return to_us(moment)


@cache
def _enum_prefix(enum: Any) -> str:
    return re.sub("(?<=.)(?=[A-Z])", "_", enum.name).lower() + "_"


@cache
def _enum_names(enum: Any) -> dict[int, str]:
    return {each.number: each.name.lower().removeprefix(_enum_prefix(enum)) for each in enum.values}


def _is_repeated(field: Any) -> bool:
    # Protobuf 7 has only the first, and 5 only the second.
    return bool(field.is_repeated if hasattr(field, "is_repeated") else field.label == 3)


def _is_map(field: Any) -> bool:
    return bool(field.message_type and field.message_type.GetOptions().map_entry)


def _value_field(map_field: Any) -> Any:
    return map_field.message_type.fields_by_name["value"]
