"""Ends runs that wait, and marks those that are running so that they are not tried again."""

from enum import IntEnum

from tickwell.v1.types_pb2 import RUN_STATE_CANCELLED, RUN_STATE_RUNNING
from tickwell_scheduler.store import history, lanes, notices, runs
from tickwell_scheduler.store.runs import LiveRun
from tickwell_scheduler.store.tx import Tx


class Cancel(IntEnum):
    """A run's `cancel_requested`. From KILLED on, its attempt is to be stopped."""

    CANCELLED = 1
    KILLED = 2
    OVERTAKEN = 3


WHY = {
    Cancel.CANCELLED: "It was cancelled.",
    Cancel.KILLED: "It was killed.",
    Cancel.OVERTAKEN: "A later tick took its place.",
}


def why_replaced(by_run_id: int) -> str:
    return f"It was replaced by run {by_run_id}."


def cancel(tx: Tx, locked: list[LiveRun], how: Cancel, now: int) -> None:
    locked = locked + runs.lock_shards(tx, [run.id for run in locked if run.lane == lanes.WHOLES])
    # One that waits may have a lost attempt, which is to be stopped if its executor comes back.
    tried = [
        run for run in locked if (run.running or run.attempt_id) and run.cancel_requested < how
    ]
    runs.save(tx, [run._replace(cancel_requested=int(how)) for run in tried])
    running = [run for run in tried if run.running]
    if how >= Cancel.KILLED:
        notices.leave(tx, {run.id: RUN_STATE_RUNNING for run in running})
    end_as_cancelled(tx, [run for run in locked if not run.running], WHY[how], now)


def end_as_cancelled(tx: Tx, waiting: list[LiveRun], why: str, now: int) -> None:
    history.end(tx, [history.Ending(run.id, now, RUN_STATE_CANCELLED, why) for run in waiting])
