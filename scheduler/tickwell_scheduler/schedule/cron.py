"""A parsed cron: the readings of a wall clock that it names, in no particular zone."""

from bisect import bisect_left
from calendar import monthrange
from dataclasses import dataclass
from datetime import MAXYEAR, date
from functools import lru_cache

from tickwell_scheduler.schedule.cron_days import Days, MonthShape

SECONDS_PER_DAY = 86_400
LAST_YEAR = MAXYEAR - 1  # Leaves room to add any zone's offset.

# The rarest day, 29 February on a given weekday, comes round within 40 years.
LONGEST_WAIT_IN_YEARS = 40

_EPOCH_ORDINAL = date(1970, 1, 1).toordinal()


@dataclass(frozen=True, slots=True, eq=False)
class Cron:
    """Each field holds its values in order. A wall time is seconds since 1970-01-01 00:00."""

    seconds: tuple[int, ...]
    minutes: tuple[int, ...]
    hours: tuple[int, ...]
    days: Days
    months: tuple[int, ...]
    years: tuple[int, ...]  # Empty for every year.
    follows_elapsed_time: bool  # Otherwise it names fixed times of day.

    @property
    def depends_on_zone(self) -> bool:
        """Whether two zones could disagree. All offsets in use are multiples of 15 minutes."""
        all_year = len(self.months) == 12 and not (self.days.dates or self.days.weekdays)
        if self.years or not all_year or len(self.hours) < 24 or not self.follows_elapsed_time:
            return True
        return {(minute + 15) % 60 for minute in self.minutes} != set(self.minutes)

    def next_wall_time(self, earliest: int) -> int | None:
        """The first wall time at or after `earliest` that matches."""
        today, time_of_day = divmod(earliest, SECONDS_PER_DAY)
        time_today = self._next_time_of_day(time_of_day)
        day = self._next_day(today + 1 if time_today is None else today)
        if day is None:
            return None
        if day == today and time_today is not None:
            return day * SECONDS_PER_DAY + time_today
        return day * SECONDS_PER_DAY + self.hours[0] * 3600 + self.minutes[0] * 60 + self.seconds[0]

    def _next_time_of_day(self, earliest: int) -> int | None:
        hours, minutes, seconds = self.hours, self.minutes, self.seconds
        hour, minute, second = earliest // 3600, earliest // 60 % 60, earliest % 60
        # Like an odometer: a field that has run out carries into the next one up.
        if second > seconds[-1]:
            minute, second = minute + 1, 0
        if minute > minutes[-1]:
            hour, minute, second = hour + 1, 0, 0
        if hour > hours[-1]:
            return None
        if (next_hour := hours[bisect_left(hours, hour)]) > hour:
            minute = second = 0
        if (next_minute := minutes[bisect_left(minutes, minute)]) > minute:
            second = 0
        return next_hour * 3600 + next_minute * 60 + seconds[bisect_left(seconds, second)]

    def _next_day(self, earliest: int) -> int | None:
        start = date.fromordinal(earliest + _EPOCH_ORDINAL)
        years = self.years[bisect_left(self.years, start.year) :]
        horizon = min(start.year + LONGEST_WAIT_IN_YEARS, LAST_YEAR)
        for year in years if self.years else range(start.year, horizon + 1):
            from_month = start.month if year == start.year else 1
            for month in self.months[bisect_left(self.months, from_month) :]:
                day_zero, shape = _locate_month(year, month)
                days = self.days.by_shape[shape]
                index = bisect_left(days, earliest - day_zero)
                if index < len(days):
                    return day_zero + days[index]
        return None


@lru_cache(maxsize=4096)
def _locate_month(year: int, month: int) -> tuple[int, MonthShape]:
    """The day before the month's first, counted from the epoch, and the month's shape."""
    first = date(year, month, 1)
    shape = first.isoweekday() % 7, monthrange(year, month)[1]
    return first.toordinal() - 1 - _EPOCH_ORDINAL, shape
