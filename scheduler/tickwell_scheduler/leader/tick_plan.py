"""Which ticks of one job have come. Pure."""

from tickwell_scheduler.jobs.timing import next_stop, schedule_of
from tickwell_scheduler.leader.job import Job
from tickwell_scheduler.leader.rules import Rules
from tickwell_scheduler.schedule import TickPlan, plan_ticks
from tickwell_scheduler.store.ticks import REWOUND, Standing


class Planner:
    """For one moment. Jobs whose schedules stand alike share one plan, so none may change it."""

    def __init__(self, now: int, ahead: int) -> None:
        self._now, self._ahead = now, ahead
        self._plans: dict[tuple[object, ...], TickPlan] = {}

    def plan_for(self, job: Job) -> TickPlan:
        """Raises `ScheduleError` if the schedule cannot be evaluated."""
        rules, standing = job.rules, job.standing
        # With jitter, the job lives that much behind the clock.
        now = self._now - job.jitter_offset() if rules.jitter else self._now
        rewound_at = standing.next_tick_at == REWOUND and standing.ticked_at
        anchor = rules.anchored and standing.scheduled_at
        case = (rules.timing, standing.next_tick_at, rewound_at, anchor, now)
        if case not in self._plans:
            self._plans[case] = _plan(rules, standing, now, self._ahead)
        return self._plans[case]


def _plan(rules: Rules, standing: Standing, now: int, ahead: int) -> TickPlan:
    next_tick = standing.next_tick_at
    schedule = schedule_of(rules.definition, standing.scheduled_at)
    if next_tick == REWOUND:
        next_tick = next_stop(rules.definition, standing.scheduled_at, standing.ticked_at)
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
