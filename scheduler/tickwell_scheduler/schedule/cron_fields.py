"""One field of a cron: lists, ranges, steps and names, expanded to the values they cover."""

import re
from dataclasses import dataclass
from functools import lru_cache

from tickwell_scheduler.schedule.errors import CronSyntaxError, nearest, quote

# Spelled out because the calendar module's names follow the process's locale.
MONTH_NAMES = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
WEEKDAY_NAMES = ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")

_ITEM = re.compile(r"(?:(?P<first>\w+)(?:-(?P<last>\w+))?|\*|(?=/))(?:/(?P<step>\d+))?", re.ASCII)


@dataclass(frozen=True, slots=True, eq=False)
class Field:
    label: str
    low: int
    high: int
    cycle: int | None  # After how many values a range such as 22-2 wraps round.
    names: tuple[str, ...] = ()  # The first one stands for `low`.

    def value_of(self, word: str) -> int:
        """Read one number or name, in upper case."""
        if word.isascii() and word.isdigit():
            if self.low <= int(word) <= self.high:
                return int(word)
            raise CronSyntaxError(f"{self.label} {quote(word)} is out of range; {self._advice()}")
        names = [name.upper() for name in self.names]
        for value, name in enumerate(names, self.low):
            if word in (name, name[:3]):
                return value
        guess = nearest(word, [name[:3] for name in names] + names)
        fix = f"did you mean {guess}?" if guess else self._advice()
        raise CronSyntaxError(f"{quote(word)} is not a valid {self.label}; {fix}")

    def _advice(self) -> str:
        numbers = f"use {self.low}-{self.high}"
        if not self.names:
            return numbers
        first, last = self.names[0], self.names[-1]
        return f"{numbers} ({self.low} is {first}) or {first[:3].upper()}-{last[:3].upper()}"


SECOND = Field("second", 0, 59, cycle=60)
MINUTE = Field("minute", 0, 59, cycle=60)
HOUR = Field("hour", 0, 23, cycle=24)
DAY = Field("day of month", 1, 31, cycle=31)
MONTH = Field("month", 1, 12, cycle=12, names=MONTH_NAMES)
UNIX_WEEKDAY = Field("day of week", 0, 7, cycle=7, names=WEEKDAY_NAMES)
QUARTZ_WEEKDAY = Field("day of week", 1, 7, cycle=7, names=WEEKDAY_NAMES)
YEAR = Field("year", 1970, 2199, cycle=None)


@lru_cache(maxsize=2048)  # Also lets many crons share one tuple.
def expand(field: Field, text: str, quartz: bool) -> tuple[int, ...]:
    """The values that `text` covers, in order."""
    values: set[int] = set()
    for item in text.split(","):
        values.update(_expand_item(field, item, quartz))
    return tuple(sorted(values))


def _expand_item(field: Field, item: str, quartz: bool) -> list[int]:
    if not item:
        raise CronSyntaxError(f"the {field.label} list has an empty item; remove the extra comma")
    if "?" in item:
        raise CronSyntaxError(
            f"? cannot be used in the {field.label} field here; write * (? stands alone in a day "
            "field of a Quartz cron, which starts with seconds: '0 0 9 ? * MON')"
        )
    match = _ITEM.fullmatch(item)
    if match is None:
        low, high = field.low, field.high
        raise CronSyntaxError(
            f"{quote(item)} is not a valid {field.label}; write a value from {low} to {high}, "
            f"*, a range such as {low}-{low + 4} or a step such as */2"
        )
    step = _read_step(field, match["step"], quartz)
    first = field.value_of(match["first"]) if match["first"] else field.low
    if match["last"]:
        last = field.value_of(match["last"])
    else:
        last = first if match["first"] and not match["step"] else field.high

    if field.cycle is None:
        if last < first:
            raise CronSyntaxError(f"the {field.label} range runs backwards; write {last}-{first}")
        return list(range(first, last + 1, step))
    if last < first:
        last += field.cycle
    return [field.low + (value - field.low) % field.cycle for value in range(first, last + 1, step)]


def _read_step(field: Field, digits: str | None, quartz: bool) -> int:
    if digits is None:
        return 1
    step = int(digits)
    if step == 0:
        raise CronSyntaxError(f"the {field.label} step is 0; use 1 or more")
    # Unix cron takes any step, and crontabs rely on it: */60 is a common way to say hourly.
    if quartz and step > field.high:
        raise CronSyntaxError(
            f"{field.label} step {quote(digits)} is above {field.high}; a step cannot reach "
            "past its own field, so use every= for a fixed rate"
        )
    return step
