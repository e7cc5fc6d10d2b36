"""Takes its attempts from an executor that has left or is lost, and forgets it."""

import logging

from tickwell.v1 import types_pb2 as pb
from tickwell_scheduler.leader.mandate import Mandate
from tickwell_scheduler.leader.settlement import settle
from tickwell_scheduler.leader.verdict import Result
from tickwell_scheduler.store import lanes, members, runs
from tickwell_scheduler.store.members import ExecutorRow
from tickwell_scheduler.store.tx import Tx

log = logging.getLogger("tickwell.leader")

BATCH = 2000
_WHY_LOST = "The attempt was lost: its executor disappeared."


async def release(mandate: Mandate, row: ExecutorRow, *, cleanly: bool) -> None:
    def batch(tx: Tx) -> int:
        return _release_some(tx, row.id, cleanly=cleanly, now=mandate.clock.now())

    count = 0
    while released := await mandate.write(batch):
        count += released
    if cleanly:
        log.info("Executor %r of app %r has left.", row.name, row.app)
    else:
        log.warning("Executor %r of app %r is lost, with %d attempts.", row.name, row.app, count)


def _release_some(tx: Tx, executor_id: int, *, cleanly: bool, now: int) -> int:
    """Takes a batch of attempts from an executor: lost, unless it left cleanly. Gives their number.

    With none left, it forgets the executor.
    """
    outcome, error = (pb.OUTCOME_HANDED_BACK, None) if cleanly else (pb.OUTCOME_LOST, _WHY_LOST)
    held = runs.on_executor(tx, lanes.executor_lane(executor_id), BATCH)
    settle(tx, [], [Result(*ids, outcome, error=error) for ids in held], now)
    if not held:
        members.remove_executor(tx, executor_id)
    return len(held)
