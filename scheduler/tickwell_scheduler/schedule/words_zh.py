"""A cron in Simplified Chinese. As in English, the words come from its values, not its text."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import pairwise, product

from tickwell_scheduler.schedule.cron import Cron
from tickwell_scheduler.schedule.cron_days import Date, Days, Weekday
from tickwell_scheduler.schedule.cron_parser import parse_cron
from tickwell_scheduler.schedule.errors import ScheduleError
from tickwell_scheduler.schedule.words import LONGEST_LIST, even_step, spans

_WEEKDAYS = [f"周{day}" for day in "日一二三四五六"]
_ORDINALS = {1: "第一", 2: "第二", 3: "第三", 4: "第四", 5: "第五", -1: "最后一"}


@lru_cache(maxsize=1024)
def cron_in_chinese(text: str) -> str:
    """From the largest unit to the smallest. Empty if the text is no cron."""
    try:
        cron = parse_cron(text)
    except ScheduleError:
        return ""
    every_month = len(cron.months) == 12
    years = f"{_listed(cron.years)} 年" if cron.years else "" if every_month else "每年"
    months = "" if every_month else f"{_listed(cron.months)} 月"
    days = _days(cron.days, "每月" if every_month else "")
    time = _time_of_day(cron)
    if not days and not time.startswith("每"):
        days = "每天"
    return " ".join(filter(None, [years, months, days.strip(), time]))


def _time_of_day(cron: Cron) -> str:
    hours, minutes, seconds = cron.hours, cron.minutes, cron.seconds
    if len(hours) * len(minutes) * len(seconds) <= LONGEST_LIST:
        width = len("00:00" if seconds == (0,) else "00:00:00")
        times = product(hours, minutes, seconds)
        return "、".join("{:02}:{:02}:{:02}".format(*time)[:width] for time in times)

    parts = [
        _every(hours, 24, "小时") or f"{_listed(hours)} 点",
        _every(minutes, 60, "分钟") or f"第 {_listed(minutes)} 分",
        _every(seconds, 60, "秒") or f"第 {_listed(seconds)} 秒",
    ]
    if seconds == (0,):
        del parts[2]
        if minutes == (0,):
            return parts[0] if parts[0].startswith("每") else f"{parts[0]}整"
    # "Each hour, every 5 minutes" says no more than its second half.
    needless = {part for part, smaller in pairwise(parts) if smaller[0] == "每"}
    return "的".join(part for part in parts if part not in needless & {"每小时", "每分钟"})


def _every(values: Sequence[int], cycle: int, unit: str) -> str | None:
    step = even_step(values, cycle)
    return None if step is None else f"每{unit}" if step == 1 else f"每 {step} {unit}"


def _days(days: Days, each_month: str) -> str:
    dates = [_relative(date) for date in days.dates if date.number < 0 or date.nearest_weekday]
    plain = [date.number for date in days.dates if date.number > 0 and not date.nearest_weekday]
    of_month = "、".join([f" {_listed(plain)} 日"] * bool(plain) + sorted(dates))
    weekdays = _weekdays(days.weekdays, each_month)
    if not of_month:
        return weekdays
    if not weekdays:
        return f"{each_month}{of_month}"
    both = f"以及{weekdays}" if days.either else f"（须为{weekdays.removeprefix('每')}）"
    return f"{each_month}{of_month}{both}"


def _relative(date: Date) -> str:
    if date.number == -1:
        return "最后一个工作日" if date.nearest_weekday else "最后一天"
    day = f" {date.number} 日" if date.number > 0 else f"倒数第 {-date.number} 天"
    return f"离{day}最近的工作日" if date.nearest_weekday else day


def _weekdays(weekdays: frozenset[Weekday], each_month: str) -> str:
    weekly = [weekday.number or 7 for weekday in weekdays if weekday.nth is None]
    named = [f"每{_listed(weekly, lambda number: _WEEKDAYS[number % 7], '至')}"] if weekly else []
    monthly = sorted(
        f"{each_month}{_ORDINALS[weekday.nth]}个{_WEEKDAYS[weekday.number]}"
        for weekday in weekdays
        if weekday.nth is not None
    )
    return "、".join(named + monthly)


def _listed(values: Iterable[int], name: Callable[[int], str] = str, through: str = "–") -> str:
    return "、".join(spans(values, name, through))
