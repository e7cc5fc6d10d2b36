"""What differs between the two sides of an audit entry, for the command line and the console."""

import difflib
import json
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from tickwell.client import AuditEntry
from tickwell.values.durations import format_duration
from tickwell.values.instants import from_us

ShowTime = Callable[[datetime], str | None]


class Difference(NamedTuple):
    field: str
    before: str | None  # None if it was not set.
    after: str | None

    @property
    def lines(self) -> list[str]:
        """A unified diff, for a text of several lines such as a script. Otherwise empty."""
        old, new = ((text or "").splitlines() for text in (self.before, self.after))
        if len(old) < 2 and len(new) < 2:
            return []
        return list(difflib.unified_diff(old, new, lineterm=""))[2:]


def differences(entry: AuditEntry, show_time: ShowTime) -> list[Difference]:
    old, new = (dict(_leaves("", side or {}, show_time)) for side in (entry.before, entry.after))
    if entry.before is None or entry.after is None:  # The subject names it, and off is no news.
        quiet = (("name", entry.subject.partition(":")[2]),)
        old, new = (
            {field: text for field, text in side.items() if (field, text) not in quiet}
            for side in (old, new)
        )
    return [
        Difference(field, old.get(field), new.get(field))
        for field in sorted(old | new)
        if old.get(field, "false") != new.get(field, "false")
    ]


def _leaves(path: str, fields: Mapping[str, Any], show_time: ShowTime) -> Iterator[tuple[str, str]]:
    for name, value in fields.items():
        if isinstance(value, dict) and (value or name == "roles"):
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
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
