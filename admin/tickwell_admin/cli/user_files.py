"""Reads the scripts and the lists of dates that people keep in files."""

import re
from datetime import date
from pathlib import Path

import click

from tickwell.errors import InvalidInput
from tickwell.options.dates import days
from tickwell.options.parts import Script
from tickwell.options.words import LANGUAGES
from tickwell.values.text import quoted

_DATE = r"(?:\d{4} ?[-/.年] ?\d\d? ?[-/.月] ?\d\d?日?|(?:19|20)\d{6})(?!\d)"
_CELL_OF_DATES = re.compile(
    rf"""(?:^|[,;\t|，])[\s"'=]*({_DATE})(?:\s*(?:\.\.|to|至|[-–—~～])\s*({_DATE}))?"""
)
_ANOTHER_FORM = re.compile(
    r"""(?:^|[,;\t|])[\s"]*(\d\d?[-/. ]+\w+[-/., ]+\d\d|\w+ \d\d?,? \d{4})"""
)


def read_text(path: str) -> str:
    """`-` is standard input."""
    try:
        with click.open_file(path, encoding="utf-8-sig") as file:
            return str(file.read())
    except OSError as error:
        raise InvalidInput(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeError:
        raise InvalidInput(f"{path} is not UTF-8 text. Save it as that.") from None
    except ValueError:  # It holds a NUL.
        raise InvalidInput(f"{quoted(path)} is not the name of a file.") from None


def script_from(source: str, path: Path, language: str | None, usual: str | None = None) -> Script:
    """Without a `language`, the file's extension says, or its first line, or the `usual` one."""
    first_line = re.match(r"#!.*?([a-z]+)[\d.]*(?: -.*)?$", source, re.MULTILINE)
    for hint in (path.suffix[1:], first_line and first_line[1], usual):
        language = language or LANGUAGES.known(hint)
    if language is None:
        raise InvalidInput(
            f"The language of {path} cannot be told from its name. "
            f"Give it: {', '.join(LANGUAGES.choices)}.",
            field="language",
        )
    return Script(source, language)


def read_dates(path: str) -> list[date]:
    """A date or a range on each line. Other columns, `#` comments and headings are passed over."""
    found: list[date] = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        try:
            found += _dates_in(line, may_be_heading=not found)
        except InvalidInput as error:
            raise InvalidInput(f"{path}, line {number}: {error}") from None
    if not found:
        raise InvalidInput(f"{path} has no dates. Put one on each line, as in 2030-01-31.")
    return found


def _dates_in(line: str, *, may_be_heading: bool) -> tuple[date, ...]:
    if line.lstrip().startswith("#"):
        return ()
    cell = _CELL_OF_DATES.search(line)
    if cell is None:
        if not re.search(r"\w", line) or (may_be_heading and not _ANOTHER_FORM.search(line)):
            return ()
        raise InvalidInput(
            f"{quoted(line.strip())} has no date with the year first. Write it as in 2030-01-31, "
            "or start the line with #."
        )
    if re.search(_DATE, line[cell.end() :].partition("#")[0]):
        raise InvalidInput(
            f"{quoted(line.strip())} has several dates, which could be a list or a range. "
            "Put each on a line of its own, or write a range as 2030-10-01..2030-10-07."
        )
    return days("the date", ["..".join(filter(None, cell.groups()))])
