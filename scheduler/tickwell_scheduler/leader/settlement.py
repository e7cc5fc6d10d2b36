"""Writes down how attempts ended, and what that means for their runs.

Everything is matched on the attempt's id, so settling a result twice changes nothing, and the
result of an old attempt never touches a newer one.
"""

import random

from tickwell.v1 import types_pb2 as pb
from tickwell_scheduler.jobs.definition import retry_policy
from tickwell_scheduler.leader.verdict import Result, judge
from tickwell_scheduler.store import attempts, history, jobs, runs
from tickwell_scheduler.store.attempts import AttemptRow
from tickwell_scheduler.store.history import Success
from tickwell_scheduler.store.runs import LiveRun
from tickwell_scheduler.store.tx import Tx


def settle(tx: Tx, successes: list[Success], others: list[Result], now: int) -> None:
    tx.stopped += [each.attempt_id for each in successes] + [each.attempt_id for each in others]
    if history.succeed_plainly(tx, successes) == len(successes):
        successes = []
    if not successes and not others:
        return

    locked = runs.lock(tx, [each.id for each in successes] + [each.run_id for each in others])
    running = {run.attempt_id: run for run in locked.values() if run.running and run.attempt_id}
    successors = runs.lock(tx, [run.successor_id for run in running.values() if run.successor_id])

    won = {each.attempt_id: each for each in successes if each.attempt_id in running}
    history.succeed(tx, list(won.values()))
    unsettled = running.keys() - won
    current = {each.attempt_id: each for each in others if each.attempt_id in unsettled}
    _judge(tx, [(running[attempt], result) for attempt, result in current.items()], successors, now)

    # A run that has a successor always ends with its attempt.
    heirs = (running[attempt].successor_id for attempt in (*won, *current))
    runs.save(tx, [successors[heir].waiting() for heir in heirs if heir in successors])

    late_successes = [each for each in successes if each.attempt_id not in running]
    _record_late(tx, late_successes, [each for each in others if each.attempt_id not in running])


def _judge(
    tx: Tx, ended: list[tuple[LiveRun, Result]], successors: dict[int, LiveRun], now: int
) -> None:
    policies = {
        job.id: retry_policy(job)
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
    attempts.insert(tx, [_attempt(run, result, now) for run, result in started])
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


def _attempt(run: LiveRun, result: Result, now: int) -> AttemptRow:
    return AttemptRow(
        run_id=run.id,
        id=result.attempt_id,
        number=run.tries,
        executor=run.executor or "",
        started_at=result.started_at or min(now, max(run.claimed_at or 0, run.ready_at)),
        ended_at=result.ended_at or now,
        outcome=result.outcome,
        error=result.error,
        traceback=result.traceback,
    )


def _record_late(tx: Tx, successes: list[Success], others: list[Result]) -> None:
    """Results of attempts that were given up for lost. Any other stray result is a repeat."""
    by_attempt = {each.attempt_id: each for each in successes}
    results = others + [
        Result(each.id, each.attempt_id, pb.OUTCOME_SUCCEEDED, each.started_at, each.ended_at)
        for each in successes
    ]
    lost = attempts.lost(tx, [result.run_id for result in results])
    for result in results:
        attempt = lost.pop(result.attempt_id, None)
        if attempt is None or result.outcome == pb.OUTCOME_HANDED_BACK:
            continue
        success = by_attempt.get(attempt.id)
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
