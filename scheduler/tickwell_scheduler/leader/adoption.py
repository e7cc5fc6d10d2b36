"""Squares what SQL says that an executor holds with what the executor says."""

from typing import NamedTuple

from tickwell.v1 import types_pb2 as pb
from tickwell.v1.executor_pb2 import Kept
from tickwell_scheduler.leader import durable
from tickwell_scheduler.leader.agenda import Agenda
from tickwell_scheduler.leader.crew import Crew
from tickwell_scheduler.leader.job import Job
from tickwell_scheduler.leader.session import Session
from tickwell_scheduler.runs.cancellation import Cancel
from tickwell_scheduler.store import attempts, jobs, offerings, runs, search
from tickwell_scheduler.store.jobs import JobRow
from tickwell_scheduler.store.runs import LiveRun
from tickwell_scheduler.store.tx import Tx


class Adopted(NamedTuple):
    held: dict[int, int]  # Run ids by attempt id; 0 for a run that is unknown, or another app's.
    on_threads: set[int]
    to_stop: list[int]  # Superseded, or killed.
    ready: dict[int, int]  # For those that have not been tallied: about when each was due to start.
    kept: list[Kept]


def adopt(tx: Tx, agenda: Agenda, crew: Crew, session: Session, now: int) -> Adopted:
    offerings.keep(tx, crew.offering.digest, crew.offering.handlers)
    claimed = session.claims_to_hold
    if session.durable.grace_us:
        claimed = claimed | durable.started_on(tx, session.lane)
    durable.hand_back_all_but(tx, session.lane, claimed, now)

    known = search.by_id(tx, list(set(claimed.values())))
    job_rows = jobs.by_id(tx, {run.job_id for run in known.values()})
    adopted = Adopted(dict.fromkeys(claimed, 0), set(), [], {}, [])
    waiting: dict[int, int] = {}
    for attempt_id, run_id in sorted(claimed.items()):
        if (run := known.get(run_id)) is None or job_rows[run.job_id].app != session.app:
            continue
        adopted.held[attempt_id] = run_id
        if run.state in search.UNFINISHED and run.attempt_id <= attempt_id:
            adopted.ready[attempt_id] = run.started_at or now
        if _is_threaded(crew, job_rows[run.job_id]):
            adopted.on_threads.add(attempt_id)
        if run.attempt_id > attempt_id or (run.cancel_requested or 0) >= Cancel.KILLED:
            adopted.to_stop.append(attempt_id)
        elif run.state == pb.RUN_STATE_WAITING:
            waiting[run_id] = attempt_id
    for revived in _revive(tx, waiting, session, now):
        agenda.started(
            job := agenda.job(revived.job_id), revived.id, revived.attempt_id, session.lane
        )
        agenda.put_back(job)
    if session.durable.grace_us:  # What it listed may have been settled by another speaker since.
        kept = durable.kept_on(tx, session.lane)
        return adopted._replace(held={each.attempt_id: each.run_id for each in kept}, kept=kept)
    return adopted


def _is_threaded(crew: Crew, job: JobRow) -> bool:
    offer = crew.offer(Job.of(job))
    return offer is not None and offer.threaded


def _revive(tx: Tx, held: dict[int, int], session: Session, now: int) -> list[LiveRun]:
    """Takes back attempts that SQL gave up for lost, or, restored from a backup, never knew."""
    locked = runs.lock(tx, list(held))
    lost = attempts.lost(tx, list(held))
    revived = []
    for run in locked.values():
        attempt_id = held[run.id]
        unknown = attempt_id > run.attempt_id
        if run.lane > 0 and (unknown or (run.id, attempt_id) in lost):
            revived.append(
                run._replace(
                    lane=session.lane,
                    attempt_id=attempt_id,
                    tries=run.tries + unknown,
                    claimed_at=now if unknown else run.claimed_at,
                )
            )
    attempts.forget(tx, [lost[ids] for run in revived if (ids := (run.id, run.attempt_id)) in lost])
    runs.save(tx, revived)
    return revived
