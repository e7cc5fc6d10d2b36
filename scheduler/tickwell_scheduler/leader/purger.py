"""Retention: deletes ended runs and receipts once they are old."""

import asyncio
import itertools
import logging
import time
from collections.abc import Callable, Iterator
from functools import partial

from tickwell.v1 import types_pb2 as pb
from tickwell.values.instants import HOUR, MINUTE, SECOND
from tickwell_scheduler.leader.mandate import Mandate
from tickwell_scheduler.settings import NodeSettings
from tickwell_scheduler.store import retention
from tickwell_scheduler.store.database import Database, DatabaseDown
from tickwell_scheduler.store.search import UNFINISHED

log = logging.getLogger("tickwell.leader")

BATCH = 1000
LONGEST_INTERVAL = 30.0
FULL_PASS_EVERY = 720  # Passes: six hours.
OVERLAP = MINUTE  # A result may be stored a while after the time that it bears.
RECEIPTS_KEPT = 25 * HOUR  # A day, and room for clocks that differ.
_ENDED = set(pb.RunState.values()) - UNFINISHED - {pb.RUN_STATE_UNSPECIFIED}

_Purge = Callable[..., int | None]


async def purge_history(mandate: Mandate, settings: NodeSettings) -> None:
    shortest = min(settings.retention_us, settings.failed_retention_us) / SECOND
    interval = min(LONGEST_INTERVAL, max(1.0, shortest / 10))
    last_pass: int | None = None
    for number in itertools.count():
        await asyncio.sleep(interval)
        # Deleting cannot be undone, so both clocks must agree that a row is old.
        now = min(mandate.clock.now(), mandate.clock.database_now())
        # Rows that had to stay, such as those that hold a key, are looked at again only rarely.
        stretch = now if last_pass is None or number % FULL_PASS_EVERY == 0 else now - last_pass
        try:
            for purge, before in _purges(settings, now):
                since = max(0, before - stretch - OVERLAP)
                await _in_batches(
                    mandate.database, partial(purge, before=before, limit=BATCH), since
                )
            last_pass = now
        except DatabaseDown as error:
            log.warning("Retention will try again. %s", error)


def _purges(settings: NodeSettings, now: int) -> Iterator[tuple[_Purge, int]]:
    """Each with the time before which it deletes."""
    yield retention.purge_receipts, now - RECEIPTS_KEPT
    yield retention.purge_audit, now - settings.audit_retention_us
    for expired in (retention.purge_sessions, retention.purge_links, retention.purge_throttles):
        yield expired, now
    # A parent that failed can be retried for as long as it is kept, and its child then runs.
    yield retention.purge_joins, now - max(settings.retention_us, settings.failed_retention_us)
    for state in _ENDED:
        failed = state == pb.RUN_STATE_FAILED
        kept = settings.failed_retention_us if failed else settings.retention_us
        yield partial(retention.purge_runs, state=state, now=now), now - kept


async def _in_batches(database: Database, purge: _Purge, since: int | None) -> None:
    while since is not None:
        began = time.monotonic()
        since = await database.write(partial(purge, since=since))
        await asyncio.sleep(time.monotonic() - began)  # Leaves half the time to live work.
