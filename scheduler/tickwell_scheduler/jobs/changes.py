"""Saves changes to jobs, keeping every tick accounted for. The caller holds the cluster's row."""

from tickwell_scheduler.jobs.definition import decode
from tickwell_scheduler.jobs.timing import next_stop, timing
from tickwell_scheduler.runs import skip_reasons
from tickwell_scheduler.schedule import ScheduleError
from tickwell_scheduler.store import apps, history, ids, jobs
from tickwell_scheduler.store.jobs import PAUSED_ITSELF, JobRow
from tickwell_scheduler.store.ticks import REWOUND
from tickwell_scheduler.store.tx import Tx

Change = tuple[JobRow, JobRow]  # A job as it is, and as it should be.


def with_pause(job: JobRow, paused: bool, bit: int = PAUSED_ITSELF) -> JobRow:
    return job._replace(paused=job.paused | bit if paused else job.paused & ~bit)


def pause_new_schedules(tx: Tx, app: str, changes: list[Change]) -> list[Change]:
    """Pauses the jobs that are getting their first schedule, if their app is set to."""
    if not apps.settings(tx, app).pause_new_schedules:
        return changes
    return [
        (old, with_pause(new, True) if _is_scheduled(new) and not _is_scheduled(old) else new)
        for old, new in changes
    ]


def _is_scheduled(job: JobRow) -> bool:
    return decode(job.definition).HasField("schedule")


def save(tx: Tx, changes: list[Change], now: int) -> list[JobRow]:
    """A schedule that is untouched goes on as it was."""
    saved = [rescheduled(old, new, now) for old, new in tx.paced(changes)]
    passed_over = [
        old
        for old, new in changes
        if REWOUND < (old.next_tick_at or REWOUND) <= now and _restarts(old, new)
    ]
    records = [
        history.skipped(
            run_id,
            job.id,
            (job.next_tick_at or now, now),
            skip_reasons.WHILE_PAUSED if job.paused else skip_reasons.BEFORE_CHANGE,
            now,
        )
        for run_id, job in zip(ids.fresh(tx, len(passed_over)), passed_over, strict=True)
    ]
    history.record(tx, records)
    jobs.save(tx, saved)
    return saved


def rescheduled(old: JobRow, new: JobRow, now: int) -> JobRow:
    if not _restarts(old, new):
        return new
    schedule = decode(new.definition).schedule
    if decode(old.definition).schedule != schedule or schedule.fixed_delay_us:
        new = new._replace(scheduled_at=now)
    return _from_now(new, now)


def _restarts(old: JobRow, new: JobRow) -> bool:
    resumed = bool(old.paused) and not new.paused
    return resumed or timing(decode(old.definition)) != timing(decode(new.definition))


def _from_now(job: JobRow, now: int) -> JobRow:
    definition = decode(job.definition)
    job = job._replace(ticked_at=now, skip_record_id=None, problem=None)
    if job.awaited_run_id and definition.schedule.fixed_delay_us:
        return job
    job = job._replace(awaited_run_id=None)
    try:
        return job._replace(next_tick_at=next_stop(definition, job.scheduled_at, now))
    except ScheduleError as error:
        return job._replace(next_tick_at=REWOUND, problem=str(error))
