"""Acts on notices: what the end of a watched run sets going, and which attempts to kill."""

from tickwell.v1.types_pb2 import RUN_STATE_RUNNING, RUN_STATE_SUCCEEDED
from tickwell_scheduler.cluster.clock import Clock
from tickwell_scheduler.jobs.timing import next_stop
from tickwell_scheduler.leader import dependents, sharding
from tickwell_scheduler.leader.agenda import Agenda
from tickwell_scheduler.leader.tick_book import TickBook
from tickwell_scheduler.schedule import ScheduleError
from tickwell_scheduler.store import notices, search, ticks
from tickwell_scheduler.store.ids import TurnIds
from tickwell_scheduler.store.search import RunRow
from tickwell_scheduler.store.tx import Tx

BATCH = 500


def follow_up(tx: Tx, agenda: Agenda, book: TickBook, ids: TurnIds, clock: Clock) -> dict[int, int]:
    """Gives the runs to stop, by their attempts' ids."""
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
    _count_fixed_delays(tx, agenda, book, ended, now)
    dependents.follow(tx, agenda, ids, [r for r in ended if r.state == RUN_STATE_SUCCEEDED], now)
    doomed = (run for run in noticed if run.state == RUN_STATE_RUNNING)
    return {run.attempt_id: run.id for run in doomed if run.attempt_id}


def _count_fixed_delays(
    tx: Tx, agenda: Agenda, book: TickBook, ended: list[RunRow], now: int
) -> None:
    """From now, since an executor's reckoning of when its attempt ended errs on the early side."""
    standings = []
    for run in ended:
        job = agenda.job(run.job_id)
        if job.rules.fixed_delay and job.standing.awaited_run_id == run.id:
            try:
                next_tick = next_stop(job.rules.definition, now, now)
            except ScheduleError:
                next_tick = ticks.REWOUND  # The ticker flags it.
            job.standing = job.standing._replace(
                next_tick_at=next_tick, scheduled_at=now, ticked_at=now, awaited_run_id=None
            )
            book.put(job, None if job.paused else next_tick)
            standings.append(job.standing)
    ticks.advance(tx, standings)
