"""Moves or cancels the waiting runs of jobs that have been merged or deleted."""

from tickwell_scheduler.jobs import retirement
from tickwell_scheduler.leader.agenda import Agenda
from tickwell_scheduler.store.tx import Tx


def sweep_retired(tx: Tx, agenda: Agenda, now: int) -> None:
    """One batch of one retired job's waiting runs."""
    job = next(iter(agenda.to_sweep), None)
    if job and retirement.sweep(tx, job.id, job.heir_id or retirement.NOBODY, now):
        job.heads.clear()
        agenda.to_sweep.remove(job)
