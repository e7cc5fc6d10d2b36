"""Which of an app's relays is the one that works."""

import logging
from time import monotonic

from tickwell.outbox.store import Store
from tickwell.unique_names import new_process_name
from tickwell.values.instants import SECOND, now_us

log = logging.getLogger("tickwell.outbox")

RENEWALS_PER_LEASE = 4


class Lease:
    def __init__(self, store: Store, length_us: int) -> None:
        self._store = store
        self._length_us = length_us
        self._holder = new_process_name()
        self._ends_at = self.renew_at = 0.0
        self._taken = False
        store.create_lease()

    @property
    def held(self) -> bool:
        return monotonic() < self._ends_at

    def keep(self) -> None:
        """Takes or renews it, if it is time to try."""
        now, seconds = monotonic(), self._length_us / SECOND
        if now < self.renew_at:
            return
        taken = self._store.take_lease(self._holder, now_us(), self._length_us)
        if taken != self._taken:
            log.info("%s relays the outbox now.", "This executor" if taken else "Another executor")
        self._taken = taken
        self._ends_at = now + seconds if taken else 0
        self.renew_at = now + seconds / RENEWALS_PER_LEASE

    def release(self) -> None:
        if self._taken:
            self._store.release_lease(self._holder)
