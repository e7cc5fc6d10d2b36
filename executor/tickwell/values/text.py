"""Makes text from users and handlers fit to store and to quote."""

import difflib
import json
import re
import reprlib
from collections.abc import Iterable

from tickwell.values import limits

# Control characters other than tab and newline, lone surrogates, and the marks that reorder text.
ACTIVE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]",
)
_CUT_MARK = "\n[... cut ...]\n"

_short = reprlib.Repr()
_short.maxstring = _short.maxother = 80


def quoted(value: object) -> str:
    """A short, escaped form of a value, for an error message."""
    return _short.repr(value)


def suggestion(wrong: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choices, with a leading space; empty if none is near."""
    if len(wrong) > 250:  # No name is that long, and comparing takes quadratic time.
        return ""
    nearest = difflib.get_close_matches(wrong, list(choices), n=3)
    return f" Did you mean {' or '.join(map(repr, nearest))}?" if nearest else ""


def storable(text: str) -> str:
    """Escapes what SQL or protobuf would refuse: NULs and lone surrogates."""
    return text.encode(errors="backslashreplace").decode().replace("\0", "\\x00")


def cut(text: str, limit: int = limits.TEXT_BYTES) -> str:
    """Storable text of at most `limit` bytes. What is too long loses its middle, and says so."""
    text = storable(text)
    data = text.encode()
    if len(data) <= limit:
        return text
    half = (limit - len(_CUT_MARK)) // 2
    return data[:half].decode(errors="ignore") + _CUT_MARK + data[-half:].decode(errors="ignore")


def cut_json(text: str) -> str:
    """JSON text within the limit. What is too long becomes a JSON string of its two ends."""
    room = limits.TEXT_BYTES
    fitted = text
    while len(fitted.encode()) > limits.TEXT_BYTES:
        room = room * 3 // 4  # Escaping grows the text by an amount that depends on it.
        fitted = json.dumps(cut(text, room), ensure_ascii=False)
    return fitted


def inert_json(text: str) -> str:
    """JSON text with nothing that a terminal would act on. Its value is unchanged."""
    return ACTIVE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
