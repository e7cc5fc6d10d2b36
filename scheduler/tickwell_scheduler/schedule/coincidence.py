"""Whether schedules ever tick together, which a job that waits for several parents needs."""

from collections.abc import Callable, Sequence
from itertools import cycle, islice
from math import gcd

from tickwell.values.instants import DAY, SECOND
from tickwell_scheduler.schedule.bounded import Bounded
from tickwell_scheduler.schedule.cron import LONGEST_WAIT_IN_YEARS
from tickwell_scheduler.schedule.schedules import CronSchedule, FixedRate, Schedule
from tickwell_scheduler.schedule.working_days import WorkingDays

MOST_STEPS = 3200  # Two daily crons get through four years.
MOST_STEPS_WITH_CALENDARS = 800
LONG_ENOUGH = 4 * 366 * DAY
LONGEST_SEARCH = LONGEST_WAIT_IN_YEARS * 366 * DAY

# Zones, clock changes and moves off a day off all shift a tick by a multiple of this.
QUARTER_HOUR = 900 * SECOND

Beat = tuple[int, int]  # The instants `phase + n * period`, as (phase, period).


def ever_coincide(schedules: Sequence[Schedule], after: int) -> bool:
    """Whether all have a common tick after `after`. When in doubt, it says that they do.

    False means that they cannot, or that they do not for at least four years from when all have
    begun. Crons with different times of day do not count as meeting when a clock change pushes one
    onto the other, as it does 02:00 onto 03:00.
    """
    crons = [core for core in map(_core, schedules) if isinstance(core, CronSchedule)]
    beat = _common_beat(schedules)
    if beat is None or _hours_or_minutes_differ(crons) or _never_on_beat(crons, beat):
        return False
    phase, period = beat
    finders: list[Callable[[int], int | None]] = [schedule.next_after for schedule in schedules]
    if period > 1:
        finders.append(lambda moment: moment + period - (moment - phase) % period)
    has_calendars = any(isinstance(schedule, WorkingDays) for schedule in schedules)
    return _leapfrog(finders, after, MOST_STEPS_WITH_CALENDARS if has_calendars else MOST_STEPS)


def _leapfrog(finders: Sequence[Callable[[int], int | None]], after: int, steps: int) -> bool:
    """Each in turn moves a candidate up to its own next tick, until none has to."""
    candidate = begun = after + 1
    agreed = 0
    for step, next_after in enumerate(islice(cycle(finders), steps)):
        tick = next_after(candidate - 1)
        if tick is None:
            return False
        if tick > candidate:
            if candidate - begun > LONGEST_SEARCH:
                return False
            candidate, agreed = tick, 0
        agreed += 1
        if agreed == len(finders):
            return True
        if step < len(finders):
            begun = candidate
    return candidate - begun < LONG_ENOUGH


def _core(schedule: Schedule) -> Schedule:
    """The cron or fixed rate, without its calendar and bounds."""
    plain = schedule.plain if isinstance(schedule, WorkingDays) else schedule
    return plain.unbounded if isinstance(plain, Bounded) else plain


def _common_beat(schedules: Sequence[Schedule]) -> Beat | None:
    """Where all the fixed rates can meet, by the Chinese remainder theorem."""
    phase, period = 0, 1
    for schedule in schedules:
        if not isinstance(rate := _core(schedule), FixedRate):
            continue
        moves = isinstance(schedule, WorkingDays) and schedule.calendar.on_day_off != "skip"
        own_period = gcd(rate.period, QUARTER_HOUR) if moves else rate.period
        shared = gcd(period, own_period)
        distance, remainder = divmod(rate.origin - phase, shared)
        if remainder:
            return None
        factor = own_period // shared
        phase += period * (distance * pow(period // shared, -1, factor) % factor)
        period *= factor
    return phase, period


def _hours_or_minutes_differ(schedules: Sequence[CronSchedule]) -> bool:
    for zone in {schedule.zone for schedule in schedules}:
        crons = [schedule.cron for schedule in schedules if schedule.zone == zone]
        if not set.intersection(*(set(cron.hours) for cron in crons)):
            return True
        if not set.intersection(*(set(cron.minutes) for cron in crons)):
            return True
    return False


def _never_on_beat(schedules: Sequence[CronSchedule], beat: Beat) -> bool:
    """Whether the crons and the beat share no place in the quarter hour, whatever their zones."""
    if not schedules:
        return False
    seconds = set.intersection(*(set(each.cron.seconds) for each in schedules))
    minutes = set.intersection(*({m % 15 for m in each.cron.minutes} for each in schedules))
    phase, period = beat[0], gcd(beat[1], QUARTER_HOUR)
    return all(((m * 60 + s) * SECOND - phase) % period for m in minutes for s in seconds)
