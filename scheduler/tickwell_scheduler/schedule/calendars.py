"""Which dates are days off, and what becomes of a tick on one."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Literal

from tickwell_scheduler.schedule.countries import days_off_in, find_country
from tickwell_scheduler.schedule.errors import ScheduleError, check_choice

FURTHEST_MOVE_IN_DAYS = 366


@dataclass(frozen=True, slots=True)
class Calendar:
    """A country's weekends and public holidays, plus `days_off`, less `working_days`.

    With no country, only `days_off` are off. A bad value raises `ScheduleError`.
    """

    country: str = ""
    days_off: frozenset[date] = frozenset()
    working_days: frozenset[date] = frozenset()
    on_day_off: Literal["skip", "next", "previous"] = "skip"
    name: str = ""  # Shown in place of the country.

    def __post_init__(self) -> None:
        check_choice("calendar", "on_day_off", self.on_day_off, ("skip", "next", "previous"))
        if self.country:
            object.__setattr__(self, "country", find_country(self.country))
        for day in self.days_off | self.working_days:
            if isinstance(day, datetime):  # It would pass for a date, and never equal one.
                raise ScheduleError("calendar", f"calendar lists {day}; give a date with no time")
        if both := self.days_off & self.working_days:
            raise ScheduleError(
                "calendar",
                f"calendar lists {min(both)} in days_off and in working_days; keep only one",
            )

    @property
    def title(self) -> str:
        return self.name or self.country or "the job's calendar"

    def is_off(self, day: date) -> bool:
        if day in self.working_days:
            return False
        return day in self.days_off or bool(self._occasion(day))

    def moved_to(self, day_off: date, *, within: int = FURTHEST_MOVE_IN_DAYS) -> date | None:
        """The working day that gets the ticks of `day_off`, if one is `within` so many days."""
        if self.on_day_off == "skip":
            return None
        step = timedelta(days=1 if self.on_day_off == "next" else -1)
        days = (day_off + step * n for n in range(1, min(within, FURTHEST_MOVE_IN_DAYS) + 1))
        return next((day for day in days if not self.is_off(day)), None)

    def moved_from(self, working_day: date) -> list[date]:
        """The days off whose ticks `working_day` gets."""
        if self.on_day_off == "skip":
            return []
        step = timedelta(days=-1 if self.on_day_off == "next" else 1)
        days: list[date] = []
        day = working_day + step
        while self.is_off(day) and len(days) < FURTHEST_MOVE_IN_DAYS:
            days.append(day)
            day += step
        return days

    def describe_day_off(self, day: date) -> str:
        words, occasion = f"{day} is a day off in {self.title}", self._occasion(day)
        return f"{words} ({occasion})" if occasion else words

    def describe(self) -> str:
        if self.on_day_off == "skip":
            return f"except on days off in {self.title}"
        return f"moved to the {self.on_day_off} working day from days off in {self.title}"

    def _occasion(self, day: date) -> str:
        return days_off_in(self.country, day.year).get(day, "") if self.country else ""
