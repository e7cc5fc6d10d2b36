"""A schedule under a calendar.

The plain ticks are those it would have without the calendar. The effective ticks, which get runs,
are the plain ticks of working days and those moved there, so a day off never holds one. Searches
go a day at a time, and cost the same however many ticks a day holds.
"""

from datetime import date, timedelta
from functools import lru_cache

from tickwell_scheduler.schedule.bounded import Bounded
from tickwell_scheduler.schedule.calendars import Calendar
from tickwell_scheduler.schedule.cron import LONGEST_WAIT_IN_YEARS
from tickwell_scheduler.schedule.local_days import (
    ONE_DAY,
    Move,
    day_of,
    end_of,
    moves_between,
    start_of,
)
from tickwell_scheduler.schedule.search import last_tick_before
from tickwell_scheduler.schedule.zones import find_zone

# With no effective tick for this long, there is taken to be none: Sundays only, say.
LONGEST_SEARCH = timedelta(days=366 * LONGEST_WAIT_IN_YEARS)

DayOff = tuple[int, int, str]  # The first and last plain tick of the day, and what became of them.


class WorkingDays:
    __slots__ = ("_rules", "calendar", "plain", "zone")

    def __init__(self, plain: Bounded, calendar: Calendar) -> None:
        self.plain = plain
        self.calendar = calendar
        self.zone = plain.zone
        self._rules = find_zone(plain.zone)

    def next_after(self, moment: int) -> int | None:
        moment = max(moment, self.plain.start - 1)
        if moment >= self.plain.end:
            return None
        day = day_of(self._rules, moment + 1)
        tick = self._first_on(day, moment)
        if tick is None:
            tick = _first_after_day(self, day)
        return tick if tick is not None and tick <= self.plain.end else None

    def describe(self) -> str:
        words = f"{self.plain.describe()}, {self.calendar.describe()}"
        return words if self.zone in self.plain.describe() else f"{words} ({self.zone})"

    def first_stop(self, after: int) -> int | None:
        """The next effective tick or the next plain one, which if earlier is on a day off."""
        plain = self.plain.next_after(after)
        if self.calendar.on_day_off == "skip":
            return plain
        return min((t for t in (plain, self.next_after(after)) if t is not None), default=None)

    def day_off_from(self, stop: int) -> DayOff | None:
        """The record for the rest of the day, if `stop` is on a day off."""
        day = day_of(self._rules, stop)
        if not self.calendar.is_off(day):
            return None
        last = last_tick_before(self.plain, end_of(self._rules, day), known_tick=stop)
        return stop, last, f"{self.calendar.describe_day_off(day)}{self._describe_move(day)}."

    def _describe_move(self, day_off: date) -> str:
        if self.calendar.on_day_off == "skip":
            return ""
        target = self.calendar.moved_to(day_off)
        if target is None:
            return ", and there is no working day within a year to move its ticks to"
        first, last = start_of(self._rules, target), end_of(self._rules, target) - 1
        outside = "before the schedule's start" if target < day_off else "after the schedule's end"
        if last < self.plain.start or first > self.plain.end:
            return f", and its ticks cannot move to {target}, which is {outside}"
        if self.plain.start > first if target < day_off else self.plain.end < last:
            return f", so its ticks moved to {target}, except any that would fall {outside}"
        return f", so its ticks moved to {target}"

    def _first_on(self, day: date, after: int) -> int | None:
        if self.calendar.is_off(day):
            return None
        landings = []
        for move in _moves_onto(self, day):
            if move.pile_up:
                if move.start + move.shift > after:
                    landings.append(move.start + move.shift)
                continue
            tick = self.plain.next_after(max(after - move.shift, move.start - 1))
            if tick is not None and tick < move.stop:
                landings.append(tick + move.shift)
        return min(landings, default=None)

    def _next_day_to_try(self, day: date) -> date | None:
        """No day after `day` and before this one has an effective tick."""
        calendar = self.calendar
        if calendar.on_day_off == "next" and calendar.is_off(day):
            return day + ONE_DAY  # Earlier ticks may be on their way.
        tick = self.plain.next_after(end_of(self._rules, day) - 1)
        if tick is None:
            return None
        ticking = day_of(self._rules, tick)
        if calendar.on_day_off == "previous" and calendar.is_off(ticking):
            return calendar.moved_to(ticking, within=(ticking - day).days - 1) or ticking
        return ticking


@lru_cache(maxsize=4096)
def _first_after_day(schedule: WorkingDays, day: date) -> int | None:
    first_tried = tried = schedule._next_day_to_try(day)
    while tried and first_tried and tried - first_tried <= LONGEST_SEARCH:
        if start_of(schedule._rules, tried) > schedule.plain.end:
            break
        if (tick := schedule._first_on(tried, after=-1)) is not None:
            return tick
        tried = schedule._next_day_to_try(tried)
    return None


@lru_cache(maxsize=4096)
def _moves_onto(schedule: WorkingDays, day: date) -> tuple[Move, ...]:
    """The moves that bring ticks to a working day, counting its own as moved by nothing."""
    plain, zone = schedule.plain, schedule._rules
    moves = [Move(start_of(zone, day), end_of(zone, day), shift=0)]
    for day_off in schedule.calendar.moved_from(day):
        moves += moves_between(zone, day_off, day)

    # Moves that land their first tick alike and stop alike bring the same ticks. Keeping one of
    # them makes a month of days off cost no more per tick than a weekend.
    distinct: dict[tuple[int, int, bool], Move] = {}
    for move in moves:
        first, stop = plain.next_after(move.start - 1), min(move.stop, plain.end + 1)
        if first is not None and first < stop:
            distinct.setdefault((first + move.shift, stop + move.shift, move.pile_up), move)
    return tuple(distinct.values())
