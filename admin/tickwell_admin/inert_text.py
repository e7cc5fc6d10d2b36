"""Keeps other people's text from being taken as commands by the terminal that shows it."""

import re

# Control characters other than tab and newline, lone surrogates, and the marks that reorder text.
_ACTIVE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]",
)


def inert(text: str) -> str:
    """The text with what a terminal would act on written out, as in `\\x1b`."""
    return _ACTIVE.sub(_written_out, text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return inert(text).strip("\n").replace("\n", "\\n").replace("\t", " ")


def inert_json(text: str) -> str:
    """The same for JSON text, whose own escapes leave the value unchanged."""
    return _ACTIVE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def _written_out(match: re.Match[str]) -> str:
    return ascii(match[0])[1:-1]
