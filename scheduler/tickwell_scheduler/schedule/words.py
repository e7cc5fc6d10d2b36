"""Schedules in English.

Words are made from the values a cron covers and never from its text, so `*/90` cannot read as
"every 90 minutes". cron-descriptor words the patterns within a day. The calendar fields are worded
here, because it cannot read `L-3W` and has its own idea of how the two day fields combine.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby, pairwise, product

lazy from cron_descriptor import Options, get_description  # type: ignore[import-untyped]

from tickwell.values.instants import DAY, HOUR, MINUTE
from tickwell_scheduler.schedule.cron import Cron
from tickwell_scheduler.schedule.cron_days import Date, Days, Weekday
from tickwell_scheduler.schedule.cron_fields import MONTH_NAMES, WEEKDAY_NAMES

LONGEST_LIST = 6  # Up to this many times are clearer listed than summed up.

_ORDINALS = {1: "first", 2: "second", 3: "third", 4: "fourth", 5: "fifth", -1: "last"}
_UNITS = (("day", DAY), ("hour", HOUR), ("minute", MINUTE))


def describe_duration(microseconds: int) -> str:
    """Such as "1 hour 30 minutes" or "0.25 seconds"."""
    if microseconds < 0:
        return f"minus {describe_duration(-microseconds)}"
    if microseconds >= 2**63:
        return "over 290,000 years"
    parts = []
    for unit, size in _UNITS:
        count, microseconds = divmod(microseconds, size)
        if count:
            parts.append(_count(str(count), unit))
    if microseconds:
        parts.append(_count(f"{microseconds / 1e6:f}".rstrip("0").rstrip("."), "second"))
    return " ".join(parts)


def describe_period(microseconds: int) -> str:
    words = describe_duration(microseconds).split()
    return " ".join(["Every", *(words[1:] if words[:-1] == ["1"] else words)])


def describe_cron(cron: Cron) -> str:
    parts = [_describe_time_of_day(cron), _describe_days(cron.days)]
    if len(cron.months) < 12:
        parts.append(f"in {_join(spans(cron.months, lambda month: MONTH_NAMES[month - 1]))}")
    if cron.years:
        parts.append(f"in {_join(spans(cron.years))}")
    return ", ".join(filter(None, parts))


def _describe_time_of_day(cron: Cron) -> str:
    if len(cron.hours) * len(cron.minutes) * len(cron.seconds) <= LONGEST_LIST:
        width = len("00:00" if cron.seconds == (0,) else "00:00:00")
        times = product(cron.hours, cron.minutes, cron.seconds)
        return "At " + _join(["{:02}:{:02}:{:02}".format(*time)[:width] for time in times])

    second, minute = _plain_field(cron.seconds, 60), _plain_field(cron.minutes, 60)
    hour = _plain_field(cron.hours, 24)
    if (cron.minutes, cron.seconds) != ((0,), (0,)):
        # As 14-14, an hour reads "14:00 through 14:59"; alone it reads "at 14:00".
        hour = ",".join(f"{item}-{item}" if item.isdigit() else item for item in hour.split(","))
    try:
        options = Options(locale_code="en_US", use_24hour_time_format=True)
        return str(get_description(f"{second} {minute} {hour} * * * *", options))
    except Exception:  # A job must stay listable whatever the library makes of its cron.
        return f"At second {second}, minute {minute}, hour {hour}"


def even_step(values: Sequence[int], cycle: int) -> int | None:
    """The gap between the values, if they start at zero and go evenly round the whole cycle."""
    step, rest = divmod(cycle, len(values))
    even = not rest and tuple(values) == tuple(range(0, cycle, step))
    return step if even and len(values) > 1 else None


def _plain_field(values: Sequence[int], cycle: int) -> str:
    """Write values as a cron field that has a step only where the gaps really are even."""
    if step := even_step(values, cycle):
        return "*" if step == 1 else f"*/{step}"
    gaps = {later - earlier for earlier, later in pairwise(values)}
    if len(gaps) == 1 and (step := gaps.pop()) > 1 and len(values) > LONGEST_LIST:
        return f"{values[0]}-{values[-1]}/{step}"
    return ",".join(spans(values, through="-"))


def _describe_days(days: Days) -> str:
    dates, weekdays = _describe_dates(days.dates), _describe_weekdays(days.weekdays)
    if dates and weekdays:
        return f"on {dates}{', and also on' if days.either else ' if it is'} {weekdays}"
    return f"on {dates or weekdays}" if dates or weekdays else ""


def _describe_dates(dates: frozenset[Date]) -> str:
    plain = {date for date in dates if date.number > 0 and not date.nearest_weekday}
    phrases = sorted(_describe_relative_date(date) for date in dates - plain)
    if plain:
        numbers = _join(spans(date.number for date in plain))
        phrases.insert(0, f"{'day' if len(plain) == 1 else 'days'} {numbers}")
    return f"{_join(phrases)} of the month" if phrases else ""


def _describe_relative_date(date: Date) -> str:
    if date.number == -1:
        return "the last weekday" if date.nearest_weekday else "the last day"
    day = f"day {date.number}" if date.number > 0 else f"the last day but {-1 - date.number}"
    return f"the weekday nearest {day}" if date.nearest_weekday else day


def _describe_weekdays(weekdays: frozenset[Weekday]) -> str:
    # Counting Sunday as 7 gives "Saturday and Sunday" and "Friday through Sunday".
    weekly = (weekday.number or 7 for weekday in weekdays if weekday.nth is None)
    monthly = sorted(
        f"the {_ORDINALS[weekday.nth]} {WEEKDAY_NAMES[weekday.number]} of the month"
        for weekday in weekdays
        if weekday.nth is not None
    )
    return _join(spans(weekly, lambda number: WEEKDAY_NAMES[number % 7]) + monthly)


def spans(
    values: Iterable[int], name: Callable[[int], str] = str, through: str = " through "
) -> list[str]:
    """Name the values in order, folding three or more in a row into a range."""
    found = []
    for _, numbered in groupby(enumerate(sorted(values)), lambda pair: pair[1] - pair[0]):
        names = [name(value) for _, value in numbered]
        found += [f"{names[0]}{through}{names[-1]}"] if len(names) > 2 else names
    return found


def _join(phrases: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(phrases[:-1]), *phrases[-1:]]))


def _count(number: str, unit: str) -> str:
    return f"{number} {unit}" if number == "1" else f"{number} {unit}s"
