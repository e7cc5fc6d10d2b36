"""Which ticks of one job have come. Pure."""

from tickwell_scheduler.jobs.timing import next_stop
from tickwell_scheduler.leader.job import Job
from tickwell_scheduler.schedule import TickPlan, plan_ticks
from tickwell_scheduler.store.ticks import REWOUND, Standing


def plan_for(job: Job, standing: Standing, *, now: int, ahead: int) -> TickPlan:
    """Raises `ScheduleError` if the schedule cannot be evaluated."""
    rules, next_tick = job.rules, standing.next_tick_at
    now -= job.jitter_offset()  # The job lives that much behind the clock.
    schedule = job.schedule(standing.scheduled_at)
    if next_tick == REWOUND:
        next_tick = next_stop(rules.definition, standing.scheduled_at, now)
    if schedule is None or next_tick is None:
        return TickPlan([], None, None)
    if not rules.fixed_delay:
        return plan_ticks(schedule, next_tick, now=now, until=now + ahead, misfire=rules.misfire)
    # With a fixed delay, the tick after this one is not known until this one's run has ended.
    if next_tick > now + ahead:
        return TickPlan([], None, next_tick)
    if rules.misfire.policy == "skip" and next_tick < now - rules.misfire.grace:
        return TickPlan([], (next_tick, next_tick), None)
    return TickPlan([next_tick], None, None)
