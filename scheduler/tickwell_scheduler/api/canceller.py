"""Lets the commonest cancels share a transaction: those, by key, of runs that were never tried.

It waits for no run's lock, so it can neither deadlock with the leader nor hold one call up behind
another. Whatever is not plainly such a cancel is left untouched, for a transaction of its own.
"""

from collections import defaultdict
from functools import partial
from typing import NamedTuple

from tickwell.v1 import scheduler_pb2 as api
from tickwell_scheduler.api.groups import Groups
from tickwell_scheduler.cluster.clock import Clock
from tickwell_scheduler.runs import cancellation
from tickwell_scheduler.runs.cancellation import Cancel
from tickwell_scheduler.store import jobs, receipts, runs
from tickwell_scheduler.store.database import Database
from tickwell_scheduler.store.receipts import Receipt
from tickwell_scheduler.store.runs import LiveRun
from tickwell_scheduler.store.tx import Tx

GROUP = 500
_CANCELLED = api.CancelRunResponse(effect=api.EFFECT_CANCELLED).SerializeToString()


class KeyCancel(NamedTuple):
    run: api.RunSelector
    receipt_id: str
    fingerprint: str


class Canceller:
    def __init__(self, database: Database, clock: Clock) -> None:
        self._database = database
        self._clock = clock
        self._groups: Groups[KeyCancel, bool] = Groups(self._write)

    async def try_cancel(self, cancel: KeyCancel) -> bool:
        """Whether it has cancelled the run. If not, it has changed nothing."""
        return await self._groups.join(cancel, 1 / GROUP)

    async def run(self) -> None:
        await self._groups.run()

    async def _write(self, cancels: list[KeyCancel]) -> list[bool]:
        return await self._database.write(partial(_cancel, cancels=cancels, now=self._clock.now()))


def _cancel(tx: Tx, cancels: list[KeyCancel], now: int) -> list[bool]:
    answered = receipts.find(tx, [cancel.receipt_id for cancel in cancels])
    untried = _lock_untried(tx, [cancel.run for cancel in cancels])
    ending, new_receipts, done = [], {}, []
    for selector, receipt_id, fingerprint in cancels:
        is_resent = receipt_id in answered or receipt_id in new_receipts
        run = None if is_resent else untried.pop((selector.app, selector.job, selector.key), None)
        if run:
            ending.append(run)
            new_receipts[receipt_id] = Receipt(fingerprint, _CANCELLED)
        done.append(run is not None)
    cancellation.cancel(tx, ending, Cancel.CANCELLED, now)
    receipts.insert(tx, new_receipts, now)
    return done


def _lock_untried(tx: Tx, selectors: list[api.RunSelector]) -> dict[tuple[str, str, str], LiveRun]:
    """By app, job and key. A run that has never been claimed has no shards and no successor."""
    keys = defaultdict(list)
    for selector in selectors:
        keys[selector.app, selector.job].append(selector.key)
    found: dict[int, tuple[tuple[str, str, str], LiveRun]] = {}  # A job may go by two names.
    for (app, name), some in keys.items():
        for job_id in jobs.ids_by_name(tx, app, [name]).values():
            for run in runs.lock_free_keys(tx, job_id, some):
                if not (run.running or run.attempt_id or run.is_successor or run.successor_id):
                    found[run.id] = ((app, name, run.key or ""), run)
    return dict(found.values())
