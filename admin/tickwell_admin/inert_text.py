"""Keeps other people's text from being taken as commands by the terminal that shows it."""

import re

from tickwell.values.text import ACTIVE


def inert(text: str) -> str:
    """The text with what a terminal would act on written out, as in `\\x1b`."""
    return ACTIVE.sub(_written_out, text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return inert(text).strip("\n").replace("\n", "\\n").replace("\t", " ")


def _written_out(match: re.Match[str]) -> str:
    return ascii(match[0])[1:-1]
