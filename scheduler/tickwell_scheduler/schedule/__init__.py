"""Schedule arithmetic. Times are integer microseconds since the epoch; nothing reads a clock."""

from tickwell_scheduler.schedule.calendars import Calendar
from tickwell_scheduler.schedule.coincidence import ever_coincide
from tickwell_scheduler.schedule.countries import is_country
from tickwell_scheduler.schedule.errors import ScheduleError
from tickwell_scheduler.schedule.jitter import stable_offset
from tickwell_scheduler.schedule.misfire import (
    DEFAULT_MISFIRE,
    Misfire,
    TickPlan,
    first_stop,
    plan_ticks,
)
from tickwell_scheduler.schedule.parsing import parse_schedule
from tickwell_scheduler.schedule.schedules import Schedule

__all__ = [
    "DEFAULT_MISFIRE",
    "Calendar",
    "Misfire",
    "Schedule",
    "ScheduleError",
    "TickPlan",
    "ever_coincide",
    "first_stop",
    "is_country",
    "parse_schedule",
    "plan_ticks",
    "stable_offset",
]
