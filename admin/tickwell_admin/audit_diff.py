"""What differs between the two sides of an audit entry, for the command line and the console."""

import json
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

from tickwell.client import AuditEntry
from tickwell.v1 import scheduler_pb2
from tickwell.values.durations import format_duration
from tickwell.values.instants import from_us
from tickwell_admin.line_diff import signed_lines

ShowTime = Callable[[datetime], str | None]


class Difference(NamedTuple):
    field: str
    before: str | None  # None if it was not set.
    after: str | None

    @property
    def lines(self) -> list[str]:
        """A diff, for a text of several lines such as a script. Otherwise empty."""
        old, new = self.before or "", self.after or ""
        is_short = len(old.splitlines()) < 2 and len(new.splitlines()) < 2
        return [] if is_short else signed_lines(old, new)


def differences(entry: AuditEntry, show_time: ShowTime) -> list[Difference]:
    old, new = (dict(_leaves("", side or {}, show_time)) for side in (entry.before, entry.after))
    whole = entry.before is None or entry.after is None  # It was made, or deleted.
    found = []
    for field in sorted(old | new):
        before, after = old.get(field), new.get(field)
        if (before or "false") == (after or "false"):  # A message leaves out what is off.
            continue
        if whole and field == "name":
            continue  # The subject has it.
        if not whole and "true" in (before, after):
            before, after = before or "false", after or "false"
        found.append(Difference(field, before, after))
    return found


def _leaves(path: str, fields: Mapping[str, Any], show_time: ShowTime) -> Iterator[tuple[str, str]]:
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from _leaves(f"{path}{name}.", value, show_time)
        elif value is not None:
            items = value if isinstance(value, list) else [value]
            text = ", ".join(_shown(name, item, show_time) for item in items)
            yield path + name.removesuffix("_us").removesuffix("_json"), text


def _shown(name: str, value: Any, show_time: ShowTime) -> str:
    if name.endswith("_us") and str(value).isdecimal() and len(str(value)) < 18:
        if name.endswith("at_us"):
            return show_time(from_us(int(value))) or ""
        return format_duration(int(value))
    if not isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    return _enum_words().get(value, value)


@cache
def _enum_words() -> dict[str, str]:
    """Such as "shell" for LANGUAGE_SHELL."""
    files = (scheduler_pb2.DESCRIPTOR, *scheduler_pb2.DESCRIPTOR.dependencies)
    return {
        value.name: value.name.removeprefix(enum.values[0].name.removesuffix("UNSPECIFIED")).lower()
        for file in files
        for enum in file.enum_types_by_name.values()
        for value in enum.values
    }
