"""Retention: deletes ended runs and receipts once they are old."""

import asyncio
import logging
import time
from collections.abc import Callable
from functools import partial

from tickwell.v1 import types_pb2 as pb
from tickwell.values.instants import HOUR, SECOND
from tickwell_scheduler.leader.mandate import Mandate
from tickwell_scheduler.settings import NodeSettings
from tickwell_scheduler.store import retention
from tickwell_scheduler.store.database import Database, DatabaseDown
from tickwell_scheduler.store.search import UNFINISHED

log = logging.getLogger("tickwell.leader")

BATCH = 1000
LONGEST_INTERVAL = 30.0
RECEIPTS_KEPT = 25 * HOUR  # A day, and room for clocks that differ.
_ENDED = set(pb.RunState.values()) - UNFINISHED - {pb.RUN_STATE_UNSPECIFIED}

_Purge = Callable[..., int | None]


async def purge_history(mandate: Mandate, settings: NodeSettings) -> None:
    shortest = min(settings.retention_us, settings.failed_retention_us) / SECOND
    while True:
        await asyncio.sleep(min(LONGEST_INTERVAL, max(1.0, shortest / 10)))
        # Deleting cannot be undone, so both clocks must agree that a row is old.
        now = min(mandate.clock.now(), mandate.clock.database_now())
        try:
            for purge in _purges(settings, now):
                await _in_batches(mandate.database, purge)
        except DatabaseDown as error:
            log.warning("Retention will try again. %s", error)


def _purges(settings: NodeSettings, now: int) -> list[_Purge]:
    longest = max(settings.retention_us, settings.failed_retention_us)
    purges: list[_Purge] = [
        partial(retention.purge_receipts, before=now - RECEIPTS_KEPT, limit=BATCH),
        # A parent that failed can be retried for as long as it is kept, and its child then runs.
        partial(retention.purge_joins, before=now - longest, limit=BATCH),
    ]
    for state in _ENDED:
        kept = (
            settings.failed_retention_us if state == pb.RUN_STATE_FAILED else settings.retention_us
        )
        purges.append(
            partial(retention.purge_runs, state=state, before=now - kept, now=now, limit=BATCH)
        )
    return purges


async def _in_batches(database: Database, purge: _Purge) -> None:
    since: int | None = 0
    while since is not None:
        began = time.monotonic()
        since = await database.write(partial(purge, since=since))
        await asyncio.sleep(time.monotonic() - began)  # Leaves half the time to live work.
