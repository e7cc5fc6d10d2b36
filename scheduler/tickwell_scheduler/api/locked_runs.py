"""Cancels and moves runs that a call has locked, whether it names one or many."""

from tickwell.v1 import scheduler_pb2 as api
from tickwell.v1.types_pb2 import ORIGIN_SUBMISSION
from tickwell.values.instants import from_us
from tickwell_scheduler.api.call import Call
from tickwell_scheduler.api.checks import asked_time
from tickwell_scheduler.refusal import invalid
from tickwell_scheduler.runs import cancellation
from tickwell_scheduler.runs.cancellation import Cancel
from tickwell_scheduler.store import attempts
from tickwell_scheduler.store.runs import LiveRun
from tickwell_scheduler.store.tx import Tx


def cancel_locked(tx: Tx, call: Call, live: list[LiveRun], *, kill: bool) -> list[LiveRun]:
    """Gives those that had started already."""
    how = Cancel.KILLED if kill else Cancel.CANCELLED
    cancellation.cancel(tx, live, how, call.node.clock.now())
    # An attempt that was lost may be running yet, on an executor that is merely cut off.
    lost = {run_id for run_id, _ in attempts.lost(tx, [run.id for run in live if run.attempt_id])}
    return [run for run in live if run.running or run.id in lost]


def new_time(request: api.RescheduleRunRequest | api.RescheduleRunsRequest, now: int) -> int:
    if request.WhichOneof("due") is None:
        raise invalid("delay", "Neither delay nor at is given. Say when the run should start.")
    return max(now, asked_time(request, now))


def would_expire(run: LiveRun, when: int) -> bool:
    return run.expires_after is None and run.expires_at is not None and run.expires_at <= when


def moved(run: LiveRun, when: int) -> LiveRun:
    if run.expires_after is not None:
        run = run._replace(expires_at=when + run.expires_after)
    elif would_expire(run, when):
        expiry = from_us(max(0, run.expires_at or 0)).isoformat(" ", "seconds")
        raise invalid(
            "at",
            f"Run {run.id} expires at {expiry}, before the new time. "
            "Choose an earlier time, or submit it again with if_exists 'replace'.",
        )
    # The due time of a tick's run, or of a child's, says which work it is.
    due_time_moves = run.origin == ORIGIN_SUBMISSION and not run.attempt_id
    return run._replace(ready_at=when, due_at=when if due_time_moves else run.due_at)
