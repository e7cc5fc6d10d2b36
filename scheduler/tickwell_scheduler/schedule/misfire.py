"""Which ticks get a run, when some of them are long overdue or fall on days off."""

from bisect import bisect_left
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal

from tickwell.values.instants import SECOND
from tickwell_scheduler.schedule.errors import ScheduleError, check_choice
from tickwell_scheduler.schedule.schedules import Schedule
from tickwell_scheduler.schedule.search import last_tick_before, ticks_backwards
from tickwell_scheduler.schedule.words import describe_duration
from tickwell_scheduler.schedule.working_days import DayOff, WorkingDays

MOST_TICKS = 1000  # In one plan. It is also the highest cap.
MOST_DAYS_OFF = 100  # In one plan.


@dataclass(frozen=True, slots=True)
class Misfire:
    """What to do about ticks that are more than `grace` late.

    - "once": one run makes up for them all: that of the latest, or that of a tick within grace if
      one is already due.
    - "skip": none of them runs.
    - "all": the latest `cap` of them run.
    """

    policy: Literal["once", "skip", "all"] = "once"
    grace: int = 60 * SECOND
    cap: int = 100

    def __post_init__(self) -> None:
        check_choice("misfire", "misfire", self.policy, ("once", "skip", "all"))
        if self.grace < 0:
            grace = describe_duration(self.grace)
            raise ScheduleError("misfire", f"misfire grace is {grace}; use 0 or more")
        if not 1 <= self.cap <= MOST_TICKS:
            raise ScheduleError("misfire", f"misfire cap is {self.cap:,}; use 1 to {MOST_TICKS:,}")


DEFAULT_MISFIRE = Misfire()


@dataclass(slots=True)
class TickPlan:
    """Every tick is in `ticks`, inside `missed` or one of `days_off`, or from `next_tick` on."""

    ticks: list[int]  # These get a run.
    missed: tuple[int, int] | None  # The first and last of a stretch that gets none.
    next_tick: int | None  # When there is next something to plan; None if there never is.
    made_up: int = 0  # How many of the leading `ticks` have misfired.
    days_off: list[DayOff] = field(default_factory=list)


def first_stop(schedule: Schedule, after: int) -> int | None:
    """The first moment after `after` with something to plan: a tick to run, or one on a day off."""
    if isinstance(schedule, WorkingDays):
        return schedule.first_stop(after)
    return schedule.next_after(after)


def plan_ticks(
    schedule: Schedule, next_tick: int, *, now: int, until: int, misfire: Misfire = DEFAULT_MISFIRE
) -> TickPlan:
    """Plan from `next_tick` through `until`, which is `now` or a little after.

    `next_tick` comes from `first_stop` or from the last plan. A plan that is full stops early, and
    its `next_tick` is then due already.
    """
    plan = TickPlan([], None, None)
    under_calendar = schedule if isinstance(schedule, WorkingDays) else None
    # Asked again, because the days off may have changed since `next_tick` was worked out.
    stop = under_calendar.first_stop(next_tick - 1) if under_calendar else next_tick
    oldest_in_grace = now - misfire.grace
    missed = None
    if stop is not None and stop < oldest_in_grace:
        first = schedule.next_after(stop - 1) if under_calendar else stop
        if first is not None and first < oldest_in_grace:
            missed = _missed_from(schedule, first, now, misfire)

    while stop is not None and stop <= until:
        if len(plan.ticks) == MOST_TICKS or len(plan.days_off) == MOST_DAYS_OFF:
            break
        if missed and stop == missed[0]:
            plan.missed, stop = missed, missed[1]
        elif under_calendar and (day_off := under_calendar.day_off_from(stop)):
            plan.days_off.append(day_off)
            stop = day_off[1]
        else:
            plan.ticks.append(stop)
        stop = first_stop(schedule, stop)
    plan.next_tick = stop
    plan.made_up = bisect_left(plan.ticks, oldest_in_grace)
    return plan


def _missed_from(
    schedule: Schedule, first: int, now: int, misfire: Misfire
) -> tuple[int, int] | None:
    """The misfired ticks, which begin with `first`, less those that are made up."""
    latest = last_tick_before(schedule, now - misfire.grace, known_tick=first)
    if misfire.policy == "once":
        following = schedule.next_after(latest)
        to_make_up = 0 if following is not None and following <= now else 1
    else:
        to_make_up = misfire.cap if misfire.policy == "all" else 0
    misfired = ticks_backwards(schedule, latest=latest, earliest=first)
    last = next(islice(misfired, to_make_up, None), None)
    return None if last is None else (first, last)
