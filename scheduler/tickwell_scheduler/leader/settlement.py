"""Writes down how attempts ended, and what that means for their runs.

Everything is matched on the attempt's id, so settling a result twice changes nothing, and the
result of an old attempt never touches a newer one.
"""

import random

from tickwell.v1 import types_pb2 as pb
from tickwell.values.back_off import retry_of
from tickwell_scheduler.jobs.definition import decode
from tickwell_scheduler.leader.verdict import Result, judge
from tickwell_scheduler.store import attempts, history, jobs, members, runs
from tickwell_scheduler.store.attempts import AttemptRow
from tickwell_scheduler.store.history import Success
from tickwell_scheduler.store.runs import LiveRun
from tickwell_scheduler.store.tx import Tx


def settle(tx: Tx, successes: list[Success], others: list[Result], now: int) -> None:
    won = {(each.id, each.attempt_id): each for each in successes}
    # An executor that reconnects may send again what its last stream has just sent.
    rest = {ids: each for each in others if (ids := (each.run_id, each.attempt_id)) not in won}
    tx.stopped += [*won, *rest]
    if history.succeed_plainly(tx, list(won.values())) == len(won):
        won = {}
    if not won and not rest:
        return

    locked = runs.lock(tx, [run_id for run_id, _ in (*won, *rest)]).values()
    running = {(run.id, run.attempt_id): run for run in locked if run.running}
    ended = [running[ids] for ids in (*won, *rest) if ids in running]
    successors = runs.lock(tx, [run.successor_id for run in ended if run.successor_id])
    history.succeed(tx, [each for ids, each in won.items() if ids in running])
    current = [(running[ids], each) for ids, each in rest.items() if ids in running]
    _judge(tx, current, successors, now)
    # A run that has a successor always ends with its attempt.
    runs.save(tx, [successor.waiting() for successor in successors.values()])

    late_successes = [each for ids, each in won.items() if ids not in running]
    _record_late(tx, late_successes, [each for ids, each in rest.items() if ids not in running])


def _judge(
    tx: Tx, ended: list[tuple[LiveRun, Result]], successors: dict[int, LiveRun], now: int
) -> None:
    policies = {
        job.id: retry_of(decode(job.definition))
        for job in jobs.by_id(tx, {run.job_id for run, _ in ended}).values()
    }
    verdicts = [
        judge(
            run,
            result,
            policies[run.job_id],
            successor_id=run.successor_id if run.successor_id in successors else None,
            now=now,
            luck=random.uniform(-1, 1),
        )
        for run, result in ended
    ]
    started = [pair for pair in ended if pair[1].outcome != pb.OUTCOME_HANDED_BACK]
    names = members.names_by_lane(tx, {run.lane for run, _ in started})
    attempts.insert(
        tx, [_attempt(run, each, names.get(run.lane, ""), now) for run, each in started]
    )
    tx.attempt_outcomes += [(run.job_id, result.outcome) for run, result in started]
    runs.note_errors(tx, [(run.id, result.error) for run, result in started if result.error])
    runs.save(tx, [verdict.run for verdict in verdicts])
    history.end(
        tx,
        [
            history.Ending(run.id, now, state, why)
            for run, state, why in verdicts
            if state != pb.RUN_STATE_WAITING
        ],
    )


def _attempt(run: LiveRun, result: Result, executor: str, now: int) -> AttemptRow:
    return AttemptRow(
        run_id=run.id,
        id=result.attempt_id,
        number=run.tries,
        executor=executor,
        started_at=result.started_at or min(now, max(run.claimed_at, run.ready_at)),
        ended_at=result.ended_at or now,
        outcome=result.outcome,
        error=result.error,
        traceback=result.traceback,
    )


def _record_late(tx: Tx, successes: list[Success], others: list[Result]) -> None:
    """Results of attempts that were given up for lost. Any other stray result is a repeat."""
    by_attempt = {(each.id, each.attempt_id): each for each in successes}
    results = others + [
        Result(each.id, each.attempt_id, pb.OUTCOME_SUCCEEDED, each.started_at, each.ended_at)
        for each in successes
    ]
    lost = attempts.lost(tx, [result.run_id for result in results])
    for result in results:
        attempt = lost.get((result.run_id, result.attempt_id))
        if attempt is None or result.outcome == pb.OUTCOME_HANDED_BACK:
            continue
        success = by_attempt.get((attempt.run_id, attempt.id))
        if success is not None and history.succeed_late(tx, success, attempt.executor):
            attempts.forget(tx, [attempt])
            continue
        heard = attempt._replace(
            outcome=result.outcome,
            started_at=result.started_at,
            ended_at=result.ended_at,
            error=result.error,
            traceback=result.traceback,
        )
        attempts.correct(tx, heard)
