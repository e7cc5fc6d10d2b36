"""Redefines, pauses and resumes jobs, so that every tick stays accounted for.

The caller holds the cluster's row. Each function takes one spare run id for each job, for the
record of any ticks that the change passes over.
"""

from collections.abc import Iterable

from tickwell_scheduler.jobs.definition import decode, schedule_of
from tickwell_scheduler.schedule import ScheduleError
from tickwell_scheduler.store import history, jobs, runs
from tickwell_scheduler.store.jobs import JobRow
from tickwell_scheduler.store.tx import Tx

_WHILE_PAUSED = "The job was paused."
_BEFORE_CHANGE = "The schedule was changed before these ticks were made."


def redefine(tx: Tx, changes: list[tuple[JobRow, JobRow]], ids: Iterable[int], now: int) -> None:
    """Takes each job as it is and as it should be. An unchanged schedule goes on as it was."""
    kept, rescheduled, records = [], [], []
    for (old, new), spare_id in zip(changes, ids, strict=False):
        if decode(old.definition).schedule == decode(new.definition).schedule:
            kept.append(new)
        else:
            records += _passed_over(old, spare_id, now)
            rescheduled.append(_from_now(new._replace(scheduled_at=now), now))
    runs.withdraw_early_ticks(tx, [job.id for job in rescheduled], now)
    history.record(tx, records)
    jobs.save(tx, kept + rescheduled)


def pause(tx: Tx, job: JobRow, now: int) -> JobRow:
    if not job.paused:
        withdrawn = runs.withdraw_early_ticks(tx, [job.id], now)
        job = job._replace(paused=1, next_tick_at=withdrawn.get(job.id, job.next_tick_at))
        jobs.save(tx, [job])
    return job


def resume(tx: Tx, job: JobRow, spare_id: int, now: int) -> JobRow:
    if job.paused:
        history.record(tx, _passed_over(job, spare_id, now))
        job = _from_now(job._replace(paused=0), now)
        jobs.save(tx, [job])
    return job


def _passed_over(job: JobRow, run_id: int, now: int) -> list[history.Stillborn]:
    first = job.next_tick_at
    if first is None or first == jobs.REWOUND or first > now:
        return []
    why = _WHILE_PAUSED if job.paused else _BEFORE_CHANGE
    return [history.skipped(run_id, job.id, (first, now), why, now)]


def _from_now(job: JobRow, now: int) -> JobRow:
    try:
        schedule = schedule_of(job)
    except ScheduleError as error:
        return job._replace(next_tick_at=jobs.REWOUND, problem=str(error))
    next_tick = schedule.next_after(now) if schedule else None
    return job._replace(next_tick_at=next_tick, ticked_at=now, problem=None)
