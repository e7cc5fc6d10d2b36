"""Acts on notices: what the end of a watched run sets going, and which attempts to kill."""

from tickwell.v1.types_pb2 import RUN_STATE_RUNNING, RUN_STATE_SUCCEEDED
from tickwell_scheduler.cluster.clock import Clock
from tickwell_scheduler.jobs import retirement
from tickwell_scheduler.jobs.timing import next_stop
from tickwell_scheduler.leader import dependents, sharding
from tickwell_scheduler.leader.agenda import Agenda
from tickwell_scheduler.schedule import ScheduleError
from tickwell_scheduler.store import notices, search, ticks
from tickwell_scheduler.store.ids import TurnIds
from tickwell_scheduler.store.search import RunRow
from tickwell_scheduler.store.tx import Tx

BATCH = 500


def follow_up(tx: Tx, agenda: Agenda, ids: TurnIds, clock: Clock) -> tuple[dict[int, int], bool]:
    """Gives the runs to stop, by their attempts' ids, and whether any run had ended."""
    oldest = notices.oldest(tx, BATCH)
    now = clock.now()  # Read second, so that it is after each of those ends.
    found = search.by_id(tx, [notice.run_id for notice in oldest])
    taken = oldest[: dependents.how_many_fit(tx, agenda, [found.get(n.run_id) for n in oldest])]
    notices.remove(tx, taken)
    tx.needs_look |= len(oldest) == BATCH or len(taken) < len(oldest)
    # A late success changes a run's state, and leaves a notice of its own.
    noticed = [found[n.run_id]._replace(state=n.state) for n in taken if n.run_id in found]

    ended = [run for run in noticed if run.state != RUN_STATE_RUNNING]
    sharding.combine(tx, agenda, {run.whole_id for run in ended if run.whole_id}, now)
    ended = [run for run in ended if not run.whole_id]
    _count_fixed_delays(tx, agenda, ended, now)
    dependents.follow(tx, agenda, ids, [r for r in ended if r.state == RUN_STATE_SUCCEEDED], now)
    doomed = (run for run in noticed if run.state == RUN_STATE_RUNNING)
    return {run.attempt_id: run.id for run in doomed if run.attempt_id}, bool(ended)


def _count_fixed_delays(tx: Tx, agenda: Agenda, ended: list[RunRow], now: int) -> None:
    """From now, since an executor's reckoning of when its attempt ended errs on the early side."""
    delayed = [run for run in ended if agenda.job(run.job_id).rules.fixed_delay]
    awaited = ticks.awaited_runs(tx, [run.job_id for run in delayed])
    ends = []
    for run in delayed:
        if run.id in awaited:
            job = agenda.job(run.job_id)
            try:
                next_tick = next_stop(job.rules.definition, now, now)
            except ScheduleError:
                next_tick = ticks.REWOUND  # The ticker flags it.
            ends.append((job.id, next_tick, job.paused))
    ticks.count_delays_from(tx, ends, now)


def sweep_retired(tx: Tx, agenda: Agenda, now: int) -> None:
    """One batch of one retired job's waiting runs."""
    job = next(iter(agenda.to_sweep), None)
    if job and retirement.sweep(tx, job.id, job.heir_id or retirement.NOBODY, now):
        job.heads.clear()
        agenda.to_sweep.remove(job)
