"""Ends waiting runs whose time has run out, even if their job cannot run."""

import asyncio

from tickwell.v1.types_pb2 import RUN_STATE_EXPIRED
from tickwell_scheduler.leader.mandate import Mandate
from tickwell_scheduler.store import history, runs
from tickwell_scheduler.store.tx import Tx

INTERVAL = 1.0
BATCH = 1000
WHY_EXPIRED = "It expired before an attempt could start."


async def expire_runs(mandate: Mandate) -> None:
    def expire(tx: Tx) -> int:
        now = mandate.clock.now()
        expired = runs.lock_expired(tx, now, BATCH)
        history.end(
            tx, [history.Ending(run.id, now, RUN_STATE_EXPIRED, WHY_EXPIRED) for run in expired]
        )
        return len(expired)

    while True:
        await asyncio.sleep(INTERVAL)
        # Looking first spares an idle database the write that the fence costs.
        if await mandate.database.duty(lambda tx: runs.any_expired(tx, mandate.clock.now())):
            while await mandate.write_results(expire) == BATCH:
                pass
