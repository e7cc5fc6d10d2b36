"""How a bad schedule is reported."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import Literal

LONGEST_QUOTE = 60

Field = Literal["cron", "zone", "every", "start", "end", "calendar", "misfire"]


class ScheduleError(ValueError):
    """A schedule was refused. The message names the field, the bad value and the fix."""

    def __init__(self, field: Field, message: str) -> None:
        super().__init__(field, message)
        self.field = field
        self._message = message

    def __str__(self) -> str:
        return self._message


class CronSyntaxError(ValueError):
    """What is wrong with part of a cron. The parser adds which cron it was."""


def quote(value: str) -> str:
    """Show user text in a message: short, on one line, with control characters escaped."""
    shown = repr(value[:LONGEST_QUOTE])
    return shown if len(shown) <= LONGEST_QUOTE else f"{shown[: LONGEST_QUOTE - 4]}...{shown[0]}"


def nearest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that `word` is most likely a misspelling of, if any."""
    matches = get_close_matches(word[:LONGEST_QUOTE], list(choices), n=1, cutoff=0.65)
    return matches[0] if matches else None


def check_choice(field: Field, option: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        guess = nearest(value.lower(), choices)
        fix = f"did you mean {guess}?" if guess else f"use one of {', '.join(choices)}"
        raise ScheduleError(field, f"{option} {quote(value)} is unknown; {fix}")
