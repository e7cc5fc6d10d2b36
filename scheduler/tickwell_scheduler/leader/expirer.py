"""Ends waiting runs whose time has run out, even if their job cannot run."""

import asyncio
from collections.abc import Iterable

from tickwell.v1.types_pb2 import RUN_STATE_EXPIRED
from tickwell_scheduler.alarm import Alarm
from tickwell_scheduler.leader.mandate import Mandate
from tickwell_scheduler.store import history, runs
from tickwell_scheduler.store.claims import DueRun
from tickwell_scheduler.store.tx import Tx

INTERVAL = 1.0
BATCH = 1000


def end_expired(tx: Tx, due: list[DueRun], now: int) -> list[DueRun]:
    """Ends those of these locked runs that would start too late, and gives the rest."""
    expired = {
        run.id
        for run in due
        if run.expires_at is not None and run.expires_at <= max(now, run.ready_at)
    }
    if not expired:
        return due
    _end(tx, expired, now)
    return [run for run in due if run.id not in expired]


def _end(tx: Tx, run_ids: Iterable[int], now: int) -> None:
    why = "It expired before an attempt could start."
    history.end(tx, [history.Ending(run_id, now, RUN_STATE_EXPIRED, why) for run_id in run_ids])


async def expire_runs(mandate: Mandate, turned: Alarm) -> None:
    """It looks only after a turn. An idle leader takes one when its beat finds an expired run."""

    def expire(tx: Tx) -> int:
        now = mandate.clock.now()
        expired = runs.lock_expired(tx, now, BATCH)
        _end(tx, (run.id for run in expired), now)
        return len(expired)

    while True:
        await asyncio.sleep(INTERVAL)
        await turned.wait()
        # Looking first spares an idle database the write that the fence costs.
        if await mandate.database.duty(lambda tx: runs.any_expired(tx, mandate.clock.now())):
            while await mandate.write_results(expire) == BATCH:
                pass
