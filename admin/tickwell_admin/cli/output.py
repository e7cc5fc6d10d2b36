"""Tables for people and JSON for scripts. Everything that a command prints goes through here."""

import json
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, timedelta
from itertools import zip_longest

import click
import msgspec

from tickwell.client import SubmittedRun
from tickwell.options.parts import Parts
from tickwell.values.text import inert_json
from tickwell_admin.cli.flags import shared_values
from tickwell_admin.inert_text import inert, one_line

DRY_RUN = "Nothing was saved, as this is a dry run."

_WIDEST_CELL = 60
_FREE_TEXT = ("error", "progress", "change")
_COLOURS = {"succeeded": "green", "running": "cyan", "failed": "red", "expired": "yellow"}


def wants_json() -> bool:
    return bool(shared_values()["json"])


def print_json(value: object, *, indent: int | None = 2) -> None:
    click.echo(inert_json(json.dumps(value, default=_plain, ensure_ascii=False, indent=indent)))


def report(value: object, sentence: str) -> None:
    """Tells what a command did: as JSON if that is wanted, and otherwise in a sentence."""
    if wants_json():
        print_json(value)
    else:
        say(sentence)


def say(text: str = "") -> None:
    click.echo(inert(text))


def note(text: str) -> None:
    """A remark beside the output, which a pipe does not get."""
    click.echo(one_line(text), err=True)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def print_table(rows: Sequence[Mapping[str, object]]) -> None:
    """Each row maps the headings to its cells. A column with nothing in it is left out."""
    headings = [name for name in rows[0] if any(_is_set(row[name]) for row in rows)]
    # Only free text is shortened. An id or a name must stay whole, to be copied.
    table = [[_cell(row[name], shorten=name in _FREE_TEXT) for name in headings] for row in rows]
    widths = [max(map(_width, column)) for column in zip(headings, *table, strict=True)]
    click.echo(click.style(_line([name.upper() for name in headings], widths), bold=True))
    for cells in table:
        click.echo(_line(cells, widths, headings))


def print_fields(fields: Mapping[str, object]) -> None:
    """One thing's details, a line each. Those that are not set are left out."""
    shown = {name: value for name, value in fields.items() if _is_set(value)}
    width = max(map(len, shown))
    for name, value in shown.items():
        text = inert(str(value)).rstrip("\n").replace("\n", "\n" + " " * (width + 2))
        click.echo(f"{click.style(name.ljust(width), bold=True)}  {_coloured(name, text)}")


def _line(cells: Sequence[str], widths: Sequence[int], headings: Iterable[str] = ()) -> str:
    return "  ".join(
        _coloured(heading, cell) + " " * (width - _width(cell))
        for (cell, width), heading in zip_longest(zip(cells, widths, strict=True), headings)
    ).rstrip()


def _coloured(heading: str | None, text: str) -> str:
    return click.style(text, _COLOURS[text]) if heading == "state" and text in _COLOURS else text


def _cell(value: object, *, shorten: bool) -> str:
    text = one_line(str(value)) if _is_set(value) else "-"
    return text[: _WIDEST_CELL - 3] + "..." if shorten and len(text) > _WIDEST_CELL else text


def _is_set(value: object) -> bool:
    return value is not None and value != ""


def _width(text: str) -> int:
    """In a terminal's columns, of which a Chinese character takes two."""
    return sum(
        2 if unicodedata.east_asian_width(each) in "WF" else not unicodedata.combining(each)
        for each in text
    )


def _plain(value: object) -> object:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, Parts):
        return vars(value)
    assert isinstance(value, msgspec.Struct)
    fields = msgspec.structs.asdict(value)
    if isinstance(value, SubmittedRun):
        del fields["due_at_us"]
        fields["due_at"] = value.due_at
    return fields
