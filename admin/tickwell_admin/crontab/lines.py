"""Splits a crontab into its entries, each with the variables and the comment above it."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from tickwell.errors import InvalidInput
from tickwell.values.text import quoted
from tickwell_admin.importing.report import Kind, Remark, Report

MOST_VARIABLES = 200

_SETTING = re.compile(r"""("[^"=]*"|'[^'=]*'|[^\s=]+)\s*=(.*)""")
_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
# A leading "-" only tells cronie to write nothing to the system's log.
_ENTRY = re.compile(r"-?(@\S+|[\d*~＊]\S*(?:\s+\S+){4})\s+(\S.*)")
# What editors and distributions put there.
_NO_DESCRIPTION = re.compile(r"m\s+h\s+dom\b|[*|.]|[\W_]*$|For more information see the manual")

_UNREADABLE = Remark(
    Kind.NOT_IMPORTED, "These are neither NAME=value, nor five time fields and a command."
)
_BAD_NAME = Remark(Kind.LEFT_OUT, "No shell can hold a variable with such a name.")
_LITERAL = Remark(
    Kind.ADVICE,
    "Cron takes a variable's value as it is, with any $, ~, # or lone quote, and so do the jobs.",
)


class Variable(NamedTuple):
    value: str
    place: str


class Entry(NamedTuple):
    place: str
    when: str  # Five fields, or a macro.
    rest: str  # The command, after the user if there is one.
    comment: str
    variables: Mapping[str, Variable]


def read_entries(text: str, report: Report) -> Iterator[Entry]:
    variables: dict[str, Variable] = {}
    comment = ""
    for number, raw in enumerate(text.split("\n"), 1):
        # Files that were joined have a byte order mark at each seam.
        place, line = f"line {number}", raw.lstrip("\ufeff").strip()
        if line.startswith("#"):
            comment = _description(line.strip("#").strip())
            continue
        if entry := _ENTRY.fullmatch(line):
            yield Entry(place, " ".join(entry[1].split()), entry[2], comment, variables)
        elif setting := _SETTING.fullmatch(line):
            variables = variables | _variable(setting[1], setting[2].strip(), place, report)
            if len(variables) > MOST_VARIABLES:
                raise InvalidInput(
                    f"{place}: a crontab may set {MOST_VARIABLES} variables at most."
                )
        elif line:
            report.add(_UNREADABLE, place, quoted(line))
        comment = ""


def _description(comment: str) -> str:
    # An entry that was switched off may hold a password, and a description is for all to see.
    is_code = _SETTING.fullmatch(comment) or re.search(
        r"@[a-z]+\s|\s\*\s|(?:\d\S*\s+){4}", comment[:200]
    )
    return "" if is_code or _NO_DESCRIPTION.match(comment) else comment


def _variable(name: str, value: str, place: str, report: Report) -> dict[str, Variable]:
    name = _unquoted(name)
    if not _NAME.fullmatch(name):
        report.add(_BAD_NAME, place, quoted(name))
        return {}
    value = _unquoted(value)
    if re.search(r"""\$[{(A-Z]|(?:^|:)~|\s#|^["']""", value):
        report.add(_LITERAL, place, name)
    return {name: Variable(value, place)}


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'" else text
