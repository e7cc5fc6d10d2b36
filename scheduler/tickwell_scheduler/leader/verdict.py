"""What becomes of a run whose attempt did not succeed. Pure: time and chance are handed in."""

from typing import NamedTuple

from tickwell.v1 import types_pb2 as pb
from tickwell.values.back_off import back_off
from tickwell_scheduler.runs.cancellation import WHY, Cancel, why_replaced
from tickwell_scheduler.store.runs import LiveRun

_NOT_A_TRY = (pb.OUTCOME_SNOOZED, pb.OUTCOME_INTERRUPTED, pb.OUTCOME_HANDED_BACK)


class Result(NamedTuple):
    """How an attempt ended."""

    run_id: int
    attempt_id: int
    outcome: int
    started_at: int = 0
    ended_at: int = 0
    error: str | None = None
    traceback: str | None = None
    snooze: int = 0


class Verdict(NamedTuple):
    run: LiveRun  # Back in its job's lane, with its counts and next time set.
    state: int = pb.RUN_STATE_WAITING
    why: str | None = None


def judge(
    run: LiveRun,
    result: Result,
    retry: pb.RetryPolicy,
    *,
    successor_id: int | None,
    now: int,
    luck: float,
) -> Verdict:
    """`luck` is a random number from -1 to 1."""
    outcome = result.outcome
    run = run.waiting()._replace(successor_id=None)
    if outcome == pb.OUTCOME_INTERRUPTED and retry.attempts == 1:
        used_up = True  # It has started once, which is all that it may.
    elif outcome in _NOT_A_TRY:
        run, used_up = run._replace(tries=run.tries - 1), False
    else:
        used_up = outcome == pb.OUTCOME_GAVE_UP or run.tries >= retry.attempts

    if run.cancel_requested:
        return Verdict(run, pb.RUN_STATE_CANCELLED, WHY[Cancel(run.cancel_requested)])
    if used_up:
        return Verdict(run, pb.RUN_STATE_FAILED, result.error)
    if successor_id is not None:
        return Verdict(run, pb.RUN_STATE_CANCELLED, why_replaced(successor_id))
    if outcome == pb.OUTCOME_SNOOZED:
        return Verdict(run._replace(ready_at=now + result.snooze, snoozes=run.snoozes + 1))
    if outcome in (pb.OUTCOME_FAILED, pb.OUTCOME_TIMED_OUT, pb.OUTCOME_KILLED):
        return Verdict(run._replace(ready_at=now + back_off(retry, run.tries, luck)))
    return Verdict(run)  # Not the handler's doing, so it keeps its place.
