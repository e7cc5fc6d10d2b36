"""Reads the manual: its pages, their code blocks, and the commands in them."""

import re
import shlex
import textwrap
from itertools import groupby, takewhile
from typing import NamedTuple

from tests.harness import REPOSITORY

GUIDES = [*sorted(REPOSITORY.glob("README*.md")), *sorted(REPOSITORY.glob("docs/*.md"))]
PAGES = [*GUIDES, REPOSITORY / "CHANGELOG.md", REPOSITORY / "examples/README.md"]
SHELLS = ("sh", "console")

_FENCE = re.compile(r"^(?: *<!-- (not run): .+ -->\n)? *```(\w*)\n((?:.*\n)*?) *```$", re.MULTILINE)


class Block(NamedTuple):
    language: str
    code: str
    runs: bool
    output: str  # What a `console` block shows between its commands.

    @property
    def file(self):
        """The name that a first line such as `# shop.py` gives it."""
        return (named := re.match(r"# ([\w/]+\.\w+)\n", self.code)) and named[1]


def blocks(text):
    for not_run, language, body in _FENCE.findall(text):
        code, output = textwrap.dedent(body), ""
        if language == "console":
            output = re.sub(r"(?m)^\$ .*\n", "", code)
            code = "".join(re.findall(r"(?m)^\$ (.*\n)", code))
        # It takes the same flags.
        code = code.replace("python -m tickwell ", "tickwell executor ")
        yield Block(language, code, not not_run, output)


def prose(text):
    return _FENCE.sub("", text)


def commands(script):
    """The words of each simple command, those inside $(...) and `sh -c` included."""
    for line in re.findall(r"(?:#.*|'[^']*'|\\\n|[^\n])+", script):
        lexer = shlex.shlex(line.replace("\\\n", " "), posix=True, punctuation_chars="();|&")
        lexer.whitespace_split = True
        for is_joint, group in groupby(lexer, lambda word: word and not word.strip("();|&")):
            words = list(takewhile(lambda word: word != ">", group))
            if not is_joint:
                while words and re.match(r"\w+=", words[0]):
                    del words[0]
                if words[-3:-1] == ["sh", "-c"]:
                    yield from commands(words[-1])
                if words:
                    yield words


def tables(text):
    """Each row as a dict by its column's title, with the heading above it under "#"."""
    for heading, section in re.findall(r"(?ms)^#+ ([^\n]*)\n(.*?)(?=^#+ |\Z)", prose(text)):
        for table in re.findall(r"(?m)(?:^\|.*\n)+", section):
            titles, _, *rows = (
                [cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]]
                for line in table.splitlines()
            )
            for row in rows:
                yield {"#": heading, **dict(zip(titles, row, strict=True))}


def quoted(text):
    return re.findall(r"`([^`]+)`", text)
