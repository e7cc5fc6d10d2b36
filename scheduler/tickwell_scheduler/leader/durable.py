"""What the leader keeps for a durable executor, whose speakers cannot list what it holds.

A speaker starts an attempt only once its memo is committed and it has been told that the attempt is
still running. Writing a memo and looking for one both lock the run. So an attempt that is found
without one has not started and now never will, and can be handed back whoever may still hold it.
"""

from tickwell.v1 import types_pb2 as pb
from tickwell.v1.executor_pb2 import AttemptProgress, Kept
from tickwell_scheduler.jobs.definition import parse
from tickwell_scheduler.leader.settlement import settle
from tickwell_scheduler.leader.verdict import Result
from tickwell_scheduler.store import durable_attempts, runs
from tickwell_scheduler.store.tx import Tx


def memo_of(attempt_id: int, progress: str | None) -> str:
    said = parse(AttemptProgress, progress)
    return said.memo if said.attempt_id == attempt_id else ""


def kept_on(tx: Tx, lane: int) -> list[Kept]:
    held = runs.on_executor(tx, lane)
    progress = durable_attempts.lock_progress(tx, [run_id for run_id, _ in held]) if held else {}
    return [
        Kept(run_id=run_id, attempt_id=attempt_id, memo=memo_of(attempt_id, progress.get(run_id)))
        for run_id, attempt_id in held
    ]


def started_on(tx: Tx, lane: int) -> dict[int, int]:
    """Run ids by attempt id, of the attempts that may have started."""
    return {each.attempt_id: each.run_id for each in kept_on(tx, lane) if each.memo}


def hand_back_all_but(tx: Tx, lane: int, spared: dict[int, int], now: int) -> None:
    """Takes from an executor the attempts that never reached it."""
    never_delivered = [
        Result(run_id, attempt_id, pb.OUTCOME_HANDED_BACK)
        for run_id, attempt_id in runs.on_executor(tx, lane)
        if attempt_id not in spared
    ]
    settle(tx, [], never_delivered, now)


def hand_back_unstarted(tx: Tx, lane: int, now: int) -> bool:
    """For an executor without a speaker. Says whether it is left with any attempt."""
    hand_back_all_but(tx, lane, started := started_on(tx, lane), now)
    return bool(started)
