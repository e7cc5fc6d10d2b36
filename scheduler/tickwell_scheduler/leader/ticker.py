"""Turns schedules into runs, a little before each tick, and advances them in the same commit."""

import logging

from tickwell.v1.types_pb2 import ORIGIN_TICK
from tickwell.values.instants import MILLISECOND
from tickwell_scheduler.jobs.definition import schedule_of
from tickwell_scheduler.schedule import ScheduleError, TickPlan, plan_ticks
from tickwell_scheduler.store import history, jobs, runs
from tickwell_scheduler.store.ids import Ids
from tickwell_scheduler.store.jobs import JobRow, Progress
from tickwell_scheduler.store.lanes import lane_of
from tickwell_scheduler.store.tx import Tx

log = logging.getLogger("tickwell.leader")

BATCH = 1000
MOST_IDS = 3 * BATCH  # One job may add a minute of ticks, ten to the second, to a full batch.
MAKE_AHEAD = 600 * MILLISECOND
WAKE_AHEAD = 500 * MILLISECOND
_WHY_MISSED = "No leader made these ticks within a minute of their time."


def is_near(next_tick: int | None, now: int) -> bool:
    return next_tick is not None and next_tick <= now + WAKE_AHEAD + MILLISECOND


def make_ticks(tx: Tx, ids: Ids, now: int) -> int | None:
    """Makes a batch of ticks, and gives the time of the next one."""
    progress: list[Progress] = []
    ticks: list[tuple[int, int]] = []
    revisited: set[tuple[int, int]] = set()
    missed: list[history.Stillborn] = []
    for job in jobs.with_ticks_due(tx, now + MAKE_AHEAD, BATCH):
        if len(ticks) >= BATCH:
            break
        try:
            plan = _plan(job, now)
        except ScheduleError as error:
            log.error("Job %r of app %r cannot tick: %s", job.name, job.app, error)
            progress.append(Progress(job.id, job.next_tick_at, job.last_tick_at, str(error)))
            continue
        progress.append(
            Progress(job.id, plan.next_tick, max([job.last_tick_at, *plan.ticks]), None)
        )
        ticks += [(job.id, tick) for tick in plan.ticks]
        revisited.update((job.id, tick) for tick in plan.ticks if tick <= job.last_tick_at)
        if plan.missed:
            missed.append(history.skipped(ids.take(1)[0], job.id, plan.missed, _WHY_MISSED, now))

    # A schedule comes back over old ground when the clock is set back, or a tick is withdrawn.
    done = runs.ticks_with_runs(tx, revisited)
    new = [
        runs.NewRun(lane_of(job_id), tick, run_id, job_id, now, tick, ORIGIN_TICK, tick_at=tick)
        for run_id, (job_id, tick) in zip(ids.take(len(ticks)), ticks, strict=True)
        if (job_id, tick) not in done
    ]
    runs.insert(tx, new)
    history.record(tx, missed)
    jobs.advance(tx, progress, now)
    return jobs.next_tick(tx)


def _plan(job: JobRow, now: int) -> TickPlan:
    schedule = schedule_of(job)
    next_tick = job.next_tick_at
    if schedule is not None and next_tick == jobs.REWOUND:
        next_tick = schedule.next_after(now)
    if schedule is None or next_tick is None:
        return TickPlan([], None, None)
    return plan_ticks(schedule, next_tick, now=now, until=now + MAKE_AHEAD)
