"""YAML without its traps. JSON is read too.

YAML would make false of the country `NO`, 750 of `12:30` and 8 of `010`, and keep only the last of
two equal keys. Here every value is text, for its option to read. Where types matter, `as_json`
gives a number or a boolean only for what JSON would take for one.
"""

import re
import unicodedata
from typing import Any

import yaml

from tickwell.errors import InvalidInput
from tickwell.options.values import exact_json
from tickwell.values.text import quoted

_JSON_VALUE = re.compile(r"true|false|-?(0|[1-9]\d{0,999})(\.\d+)?(e[-+]?\d+)?", re.ASCII | re.I)
_LOOK_ALIKE = re.compile(r"^ *(?:[\w-]+:?)?([\xa0\u3000：])", re.MULTILINE)
_NOT_YAML = re.compile(r"^(```|//)", re.MULTILINE)
_MOST_VALUES = 2_000_000  # Aliases of aliases multiply.
_USE_QUOTES = "Put the value in quotes, as in cron: '*/5 * * * *'."


class Lines(dict[str, Any]):
    """A mapping that knows its own line, and that of each of its keys."""

    def __init__(self, line: int) -> None:
        super().__init__()
        self.line = line
        self.lines: dict[str, int] = {}
        self.blank: set[str] = set()  # The keys with nothing after them, not even `null`.

    def add(self, name: str, value: Any, line: int, *, blank: bool = False) -> None:
        if name in self:
            raise BadLine(line, f"{quoted(name)} is on line {self.lines[name]} too. Keep one.")
        self[name], self.lines[name] = value, line
        if blank:
            self.blank.add(name)


class BadLine(InvalidInput):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(f"line {line}: {message}")


class _Unquoted(str):
    """Text that was written without quotes."""


def load_all(text: str) -> list[Any]:
    """The documents in the text."""
    if text.lstrip().startswith(("{", "[")):
        text = text.replace("\t", " ")  # JSON may be indented with tabs, and has none elsewhere.
    try:
        return list(map(_Reader().value, yaml.compose_all(text, _Composer)))
    except yaml.MarkedYAMLError as error:
        raise _explained(error) from None
    except yaml.reader.ReaderError as error:
        line, character = text.count("\n", 0, error.position) + 1, text[error.position]
        raise BadLine(line, f"it has the character {character!r}. Save it as UTF-8.") from None
    except RecursionError:
        raise BadLine(1, "the file is nested too deep, or an alias contains itself.") from None


def look_alike_hint(text: str) -> str:
    """For a file that was refused: a sentence on what only looks like YAML's own."""
    if stray := _NOT_YAML.search(text):
        line = text.count("\n", 0, stray.end()) + 1
        return f" Line {line} starts with {stray[1]}. Remove it; a comment starts with #."
    found = _LOOK_ALIKE.search(text)
    if found is None:
        return ""
    line, name = text.count("\n", 0, found.end()) + 1, unicodedata.name(found[1]).lower()
    return f" Line {line} has a {name}, which YAML takes for part of a word."


def as_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: as_json(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(as_json, value))
    if isinstance(value, _Unquoted):
        if value in ("NaN", "Infinity", "-Infinity"):  # As Python's `json` writes them.
            raise InvalidInput(
                f"arguments have {value}, which is not JSON. Quote it to mean text.",
                field="arguments",
            )
        return exact_json(value.lower()) if _JSON_VALUE.fullmatch(value) else str(value)
    return value


def dump_all(documents: list[Any]) -> str:
    return yaml.dump_all(documents, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=999)


class _Composer(yaml.SafeLoader):
    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        event: Any = self.peek_event()  # type: ignore[no-untyped-call]
        if getattr(event, "tag", None):  # YAML would quietly take the `!` off `! grep -q x`.
            raise BadLine(event.start_mark.line + 1, f"a value starts with '!'. {_USE_QUOTES}")
        return super().compose_node(parent, index)

    def scan_flow_scalar(self, style: Any) -> Any:
        try:
            return super().scan_flow_scalar(style)
        except ValueError, OverflowError:
            fix = "Use single quotes, or write the backslash twice."
            raise BadLine(self.line + 1, f"a \\U escape names no character. {fix}") from None


class _Reader:
    def __init__(self) -> None:
        self._values = 0

    def value(self, node: yaml.Node) -> Any:
        self._values += 1
        if self._values > _MOST_VALUES:
            raise BadLine(node.start_mark.line + 1, "the file has too many values. Split it.")
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node)
        if not isinstance(node, yaml.ScalarNode):
            return list(map(self.value, node.value))
        if node.tag.endswith(":null"):
            return None
        return _text(node) if node.style else _Unquoted(node.value)

    def _mapping(self, node: yaml.MappingNode) -> Lines:
        found = Lines(node.start_mark.line + 1)
        merged: list[yaml.Node] = []
        for key, value in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode):
                raise BadLine(line, f"a name is a list or a mapping. {_USE_QUOTES}")
            if key.tag.endswith(":merge"):
                merged += value.value if isinstance(value, yaml.SequenceNode) else [value]
            else:
                blank = value.tag.endswith(":null") and not value.value
                found.add(_text(key), self.value(value), line, blank=blank)
        for base in map(self.value, merged):
            if not isinstance(base, Lines):
                raise BadLine(found.line, "<< takes a mapping, as in <<: *defaults.")
            for name in [name for name in base if name not in found]:
                found.add(name, base[name], base.lines[name], blank=name in base.blank)
        return found


def _text(node: yaml.ScalarNode) -> str:
    """JSON escapes an emoji as two halves, which PyYAML does not join."""
    text: str = node.value
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


def _explained(error: yaml.MarkedYAMLError) -> BadLine:
    problem = " ".join(filter(None, (error.context, error.problem)))
    # An unclosed quote or a missing colon is noticed only further on.
    opened = error.context_mark if re.search("quoted scalar|simple key", problem) else None
    mark = opened or error.problem_mark
    if "'\\t'" in problem:
        fix = "Use spaces, not tabs."
    elif re.search("alias|cannot start any token|mapping values", problem):
        fix = f"Check the indentation; or, if a value has * @ % ` or ': ', {_USE_QUOTES.lower()}"
    else:
        fix = "Check the indentation, the colons and the quotes."
    return BadLine(mark.line + 1 if mark else 1, f"this is not YAML ({problem}). {fix}")


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_str(self, data: str) -> yaml.ScalarNode:
        style = "|" if "\n" in data else "'" if _JSON_VALUE.fullmatch(data) else None
        if re.search("[\x85\u2028\u2029]", data):  # YAML counts these as line breaks.
            style = '"'
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)

    def represent_list(self, data: Any) -> yaml.SequenceNode:
        short = len(data) <= 6 and not any(isinstance(item, dict | list) for item in data)
        return self.represent_sequence("tag:yaml.org,2002:seq", data, short)


_Dumper.add_representer(str, _Dumper.represent_str)
_Dumper.add_representer(list, _Dumper.represent_list)
