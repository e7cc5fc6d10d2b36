"""Retention: deletes ended runs, receipts and roll-ups once they are old."""

import asyncio
import itertools
import logging
import time
from collections.abc import Callable, Iterator
from functools import partial

from tickwell.v1 import types_pb2 as pb
from tickwell.values.instants import DAY, HOUR, MINUTE, SECOND
from tickwell_scheduler.leader.mandate import Mandate
from tickwell_scheduler.settings import NodeSettings
from tickwell_scheduler.store import alerts, retention, retention_settings, rollups
from tickwell_scheduler.store.database import Database, DatabaseDown
from tickwell_scheduler.store.retention_settings import Kept
from tickwell_scheduler.store.search import UNFINISHED

log = logging.getLogger("tickwell.leader")

BATCH = 1000
LONGEST_INTERVAL = 30.0
LONGEST_TIDY_INTERVAL = 600.0  # What grows slowly is not worth an idle node's time more often.
FULL_PASS_EVERY = 720  # Passes: six hours.
OVERLAP = MINUTE  # A result may be stored a while after the time that it bears.
RECEIPTS_KEPT = 25 * HOUR  # A day, and room for clocks that differ.
CLOSED_ALERTS_KEPT = 30 * DAY
_ENDED = set(pb.RunState.values()) - UNFINISHED - {pb.RUN_STATE_UNSPECIFIED}

_Purge = Callable[..., int | None]


async def purge_history(mandate: Mandate, settings: NodeSettings) -> None:
    database, flags = mandate.database, Kept(settings.retention_us, settings.failed_retention_us)
    await database.duty(partial(retention_settings.note_flags, flags=flags))
    wanted = max(1.0, min(flags) / SECOND / 10)
    interval = min(wanted, LONGEST_INTERVAL)
    tidy_every = int(min(wanted, LONGEST_TIDY_INTERVAL) // interval)
    last_pass, last_kept = 0, flags
    for number in itertools.count():
        await asyncio.sleep(interval)
        # Deleting cannot be undone, so both clocks must agree that a row is old.
        now = min(mandate.clock.now(), mandate.clock.database_now())
        try:
            kept = (await database.read(retention_settings.read)).stored.or_else(flags)
            # Rows that had to stay, such as those that hold a key, are looked at again only rarely.
            full_pass = kept != last_kept or number % FULL_PASS_EVERY == 0
            stretch = now if full_pass else now - last_pass
            for purge, before in _purges(kept, now):
                await _in_batches(database, purge, max(0, before - stretch - OVERLAP), before)
            for purge, before in _tidyings(settings, now) if number % tidy_every == 0 else ():
                await _in_batches(database, purge, 0, before)
            last_pass, last_kept = now, kept
        except DatabaseDown as error:
            log.warning("Retention will try again. %s", error)


def _purges(kept: Kept, now: int) -> Iterator[tuple[_Purge, int]]:
    """Each with the time before which it deletes."""
    yield retention.purge_receipts, now - RECEIPTS_KEPT
    # A parent that failed can be retried for as long as it is kept, and its child then runs.
    yield retention.purge_joins, now - max(kept)
    for state in _ENDED:
        age = kept.failed_us if state == pb.RUN_STATE_FAILED else kept.ended_us
        yield partial(retention.purge_runs, state=state, now=now), now - age


def _tidyings(settings: NodeSettings, now: int) -> Iterator[tuple[_Purge, int]]:
    yield alerts.purge, now - CLOSED_ALERTS_KEPT
    yield retention.purge_audit, now - settings.audit_retention_us
    for expired in (retention.purge_sessions, retention.purge_links, retention.purge_throttles):
        yield expired, now
    for span, age in rollups.KEPT.items():
        yield partial(rollups.purge, span=span), now - age - HOUR  # A chart starts on a round time.


async def _in_batches(database: Database, purge: _Purge, since: int | None, before: int) -> None:
    while since is not None:
        began = time.monotonic()
        since = await database.write(partial(purge, since=since, before=before, limit=BATCH))
        await asyncio.sleep(time.monotonic() - began)  # Leaves half the time to live work.
