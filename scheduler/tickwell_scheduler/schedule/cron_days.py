"""The two day fields of a cron, which together pick days out of each month."""

import re
from dataclasses import dataclass
from functools import lru_cache

from tickwell_scheduler.schedule.cron_fields import DAY, QUARTZ_WEEKDAY, UNIX_WEEKDAY, expand
from tickwell_scheduler.schedule.errors import CronSyntaxError, quote

SUNDAY, SATURDAY = 0, 6

_RELATIVE_DATE = re.compile(r"L(?:-(?P<before_last>\d+))?W?|(?P<date>\d*)W", re.ASCII)
_NTH_WEEKDAY = re.compile(r"(?P<weekday>\w+)(?:#(?P<nth>\w*)|L)", re.ASCII)

# All that a day rule can know of a month: the weekday of its first day, and its length.
MonthShape = tuple[int, int]
_SHAPES = [(starts_on, length) for starts_on in range(7) for length in range(28, 32)]


@dataclass(frozen=True, slots=True)
class Date:
    """A day of the month: `15`, `15W`, `L`, `L-2` or `LW`."""

    number: int  # -1 is the last day.
    nearest_weekday: bool = False

    def days_in(self, starts_on: int, length: int) -> list[int]:
        day = self.number if self.number > 0 else length + 1 + self.number
        if not 1 <= day <= length:
            return []
        weekday = (starts_on + day - 1) % 7
        if self.nearest_weekday and weekday == SATURDAY:
            return [day - 1 if day > 1 else day + 2]
        if self.nearest_weekday and weekday == SUNDAY:
            return [day + 1 if day < length else day - 2]
        return [day]


@dataclass(frozen=True, slots=True)
class Weekday:
    """A day of the week: `FRI`, `FRI#2` or `FRIL`."""

    number: int  # 0 is Sunday, whatever the dialect.
    nth: int | None = None  # -1 is the last in the month.

    def days_in(self, starts_on: int, length: int) -> list[int]:
        days = list(range(1 + (self.number - starts_on) % 7, length + 1, 7))
        if self.nth is None:
            return days
        return days[-1:] if self.nth < 0 else days[self.nth - 1 : self.nth]


_ALL_DATES = frozenset(Date(number) for number in range(1, 32))
_ALL_WEEKDAYS = frozenset(Weekday(number) for number in range(7))


class Days:
    """The days a cron ticks on. An empty `dates` or `weekdays` restricts nothing."""

    __slots__ = ("by_shape", "dates", "either", "weekdays")

    def __init__(self, dates: set[Date], weekdays: set[Weekday], *, either: bool) -> None:
        any_date, any_weekday = dates >= _ALL_DATES, weekdays >= _ALL_WEEKDAYS
        if either and (any_date or any_weekday):
            any_date = any_weekday = True
        self.dates = frozenset(() if any_date else dates)
        self.weekdays = frozenset(() if any_weekday else weekdays)
        self.either = either
        self.by_shape = {shape: self._pick(*shape) for shape in _SHAPES}

    def _pick(self, starts_on: int, length: int) -> bytes:
        picks = [
            {day for rule in rules for day in rule.days_in(starts_on, length)}
            for rules in (self.dates, self.weekdays)
            if rules
        ]
        if not picks:
            return bytes(range(1, length + 1))
        return bytes(sorted(set.union(*picks) if self.either else set.intersection(*picks)))


@lru_cache(maxsize=1024)
def parse_unix_days(dates: str, weekdays: str) -> Days:
    for item in dates.split(","):
        _refuse_quartz_syntax(_RELATIVE_DATE, item)
    for item in weekdays.split(","):
        _refuse_quartz_syntax(_NTH_WEEKDAY, item)
    return Days(
        {Date(number) for number in expand(DAY, dates, False)},
        {Weekday(number) for number in expand(UNIX_WEEKDAY, weekdays, False)},
        # Vixie cron looks only at the first character, so `*/2` counts as unrestricted.
        either=not dates.startswith("*") and not weekdays.startswith("*"),
    )


@lru_cache(maxsize=1024)
def parse_quartz_days(dates: str, weekdays: str) -> Days:
    if dates == weekdays == "?":
        raise CronSyntaxError("both day fields are ?; write * in one of them")
    dates, weekdays = ("*" if text == "?" else text for text in (dates, weekdays))
    days = Days(
        {date for item in dates.split(",") for date in _read_dates(item)},
        {weekday for item in weekdays.split(",") for weekday in _read_weekdays(item)},
        either=False,
    )
    if days.dates and days.weekdays:
        raise CronSyntaxError(
            "Quartz cannot restrict both day of month and day of week; write ? in one of them"
        )
    return days


def _refuse_quartz_syntax(pattern: re.Pattern[str], item: str) -> None:
    if pattern.fullmatch(item):
        raise CronSyntaxError(
            f"{quote(item)} is not Unix cron; L, W and # need the six fields of Quartz, "
            "such as '0 0 9 L * ?' or '0 0 9 ? * FRI#2'"
        )


def _read_dates(item: str) -> list[Date]:
    match = _RELATIVE_DATE.fullmatch(item)
    if match is None:
        return [Date(number) for number in expand(DAY, item, True)]
    if item == "W":
        raise CronSyntaxError("W needs a day; write 15W for the weekday nearest the 15th")
    if match["date"]:
        return [Date(DAY.value_of(match["date"]), nearest_weekday=True)]
    before_last = int(match["before_last"] or 0)
    if before_last > 30:
        raise CronSyntaxError(f"{quote(item)} is before every month's first day; use L-30 at most")
    return [Date(-1 - before_last, nearest_weekday=item.endswith("W"))]


def _read_weekdays(item: str) -> list[Weekday]:
    if item == "L":  # Alone it is the last day of the week.
        return [Weekday(SATURDAY)]
    match = _NTH_WEEKDAY.fullmatch(item)
    if match is None:
        return [Weekday(number - 1) for number in expand(QUARTZ_WEEKDAY, item, True)]
    number, nth = QUARTZ_WEEKDAY.value_of(match["weekday"]) - 1, match["nth"]
    if nth is None:
        return [Weekday(number, nth=-1)]
    if not (nth.isdigit() and 1 <= int(nth) <= 5):
        raise CronSyntaxError(f"{quote(item)} names no week of the month; use #1 to #5")
    return [Weekday(number, nth=int(nth))]
