"""Schedule arithmetic. Times are integer microseconds since the epoch; nothing reads a clock."""

from tickwell_scheduler.schedule.errors import ScheduleError
from tickwell_scheduler.schedule.misfire import TickPlan, plan_ticks
from tickwell_scheduler.schedule.schedules import Schedule, parse_schedule

__all__ = ["Schedule", "ScheduleError", "TickPlan", "parse_schedule", "plan_ticks"]
