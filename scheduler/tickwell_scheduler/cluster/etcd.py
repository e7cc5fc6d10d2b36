"""The election in etcd, which says who should lead. SQL says who does.

Safety never rests on this module: its view can be a few seconds old, and a key can be lost at any
time. One thread makes every call, in rounds: renew, read, and claim the key if it is free. A round
runs at once when the watch or the node asks for one, and every few seconds anyway, since a watch
on a frozen member hangs without a word. Between rounds the winner only renews.
"""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from tickwell_scheduler.cluster.etcd_campaign import LEASE_SECONDS, Campaign, Candidate, Winner
from tickwell_scheduler.cluster.etcd_client import EtcdClient, NoMemberWorks
from tickwell_scheduler.cluster.etcd_settings import EtcdSettings
lazy from tickwell_scheduler.cluster.etcd_member import Member

__all__ = ["Candidate", "Election", "ElectionView", "EtcdSettings", "Winner"]

RENEW_SECONDS = LEASE_SECONDS / 3
POLL_SECONDS = 3.0
RETRY_SECONDS = 0.25
# etcd is unreachable when it has failed for this much longer than a lease. Its own elections,
# during which every member fails, are over sooner; where they are slow, it grants longer leases.
GRACE_SECONDS = 1.0
CLOSE_SECONDS = 0.9

log = logging.getLogger("tickwell.etcd")


@dataclass(frozen=True)
class ElectionView:
    reachable: bool
    winner: Winner | None  # None if nobody has won, or etcd is unreachable.
    problem: str = ""


class Election:
    """Follows, and on request stands in, one cluster's election. Only `close` blocks.

    `on_change` is called from the election's thread whenever `view` has changed, and must not
    block. `alive` turns False if that thread dies of a bug. Bad settings raise ValueError.
    """

    def __init__(
        self, settings: EtcdSettings, cluster: str, me: Candidate, on_change: Callable[[], None]
    ) -> None:
        self.view = ElectionView(False, None, "not connected yet")
        self.alive = True
        # Asked each round, on the election's thread, so that a node that has stalled stands down.
        self.is_fit: Callable[[], bool] = lambda: True
        self._client = EtcdClient(settings, f"/tickwell/{cluster}/leader".encode())
        self._campaign = Campaign(me)
        self._me = me
        self._on_change = on_change
        self._announced = self.view
        self._view_lock = threading.Lock()
        self._thread = threading.Thread(target=self._run, name="etcd-election", daemon=True)
        self._wake = threading.Event()
        self._logged_reasons: set[str] = set()

        # What the node has asked for.
        self._closed = threading.Event()
        self._standing = False
        self._resignation = threading.Event()  # Outlasts a quick return to standing.
        self._eviction: tuple[Winner | None, float] = (None, 0.0)

    def start(self) -> None:
        self._thread.start()

    def set_standing(self, standing: bool) -> None:
        """True: claim the key whenever it is free. False: give it up at once, and only observe.

        A win that is given up leaves `view` before this returns, even if etcd cannot be told.
        """
        if standing == self._standing:
            return
        self._standing = standing
        if not standing:
            with self._view_lock:
                self._resignation.set()
                if self._is_mine(self.view.winner):
                    self.view = ElectionView(True, None)
        self._wake.set()

    def evict(self, winner: Winner) -> None:
        """Deletes the key if `winner` still holds it, but any one node's only once a minute."""
        # One that holds the key for a whole lease from now is renewing it, so the request lapses.
        self._eviction = (winner, time.monotonic() + self._campaign.ttl)
        self._wake.set()

    def close(self) -> None:
        """Gives up the key. If etcd does not answer in time, the thread finishes by itself."""
        if self._closed.is_set():
            return
        self._closed.set()
        self.set_standing(False)
        self._wake.set()
        if self._thread.is_alive():
            self._thread.join(CLOSE_SECONDS)

    def _run(self) -> None:
        try:
            self._hold_rounds()
        except Exception:
            log.exception("The etcd election has stopped")
            self.alive = False
            self.view = ElectionView(False, None, "the election has stopped; see the log")
            with suppress(Exception):  # The bug may be in `on_change` itself.
                self._announce()
        finally:
            if self._campaign.has_lease:
                with suppress(NoMemberWorks):  # The lease runs out by itself.
                    self._client.run(self._campaign.resign)
            self._client.disconnect()

    def _hold_rounds(self) -> None:
        failing_since = None
        poll_at = 0.0
        while not self._closed.is_set():
            started = time.monotonic()
            try:
                if self._wake.is_set() or started >= poll_at:
                    self._wake.clear()
                    self._report_winner(self._client.run(self._round))
                    sit_out_until = self._campaign.sit_out_until
                    poll_at = sit_out_until if sit_out_until > started else started + POLL_SECONDS
                else:
                    self._client.run(self._campaign.renew)
            except NoMemberWorks as failure:
                poll_at = 0.0
                failing_since = failing_since or started
                patience = self._campaign.ttl + GRACE_SECONDS if self.view.reachable else 0
                if time.monotonic() - failing_since >= patience:
                    self._report_failure(failure)
                # Not woken early: closing a failed connection ends its watch, which wakes.
                rest = self._closed.wait
                next_at = started + (RETRY_SECONDS if self.view.reachable else RENEW_SECONDS)
            else:
                failing_since = None
                rest = self._wake.wait
                next_at = started + RENEW_SECONDS if self._campaign.has_lease else poll_at
            self._announce()
            if not self._closed.is_set():  # `close` may have woken us just before the clearing.
                rest(next_at - time.monotonic())

    def _round(self, etcd: Member) -> Winner | None:
        fit = self.is_fit()
        if self._resignation.is_set() or not fit:
            self._campaign.resign(etcd)
            self._resignation.clear()
        now = time.monotonic()
        suspect, lapses_at = self._eviction
        winner = self._campaign.advance(
            etcd,
            standing=self._standing and fit,
            suspect=suspect if now < lapses_at else None,
            now=now,
        )
        etcd.keep_watching(self._wake.set)
        return winner

    def _report_winner(self, winner: Winner | None) -> None:
        if self._logged_reasons:
            self._logged_reasons.clear()
            log.info("etcd is reachable again")
        if winner and winner != self.view.winner:
            log.info("%s has won the etcd election", winner.candidate.address)
        with self._view_lock:
            given_up = self._resignation.is_set() and self._is_mine(winner)
            self.view = ElectionView(True, None if given_up else winner)

    def _report_failure(self, failure: NoMemberWorks) -> None:
        if not failure.reasons <= self._logged_reasons:
            self._logged_reasons |= failure.reasons
            log.warning("etcd is unreachable, and will be tried until it answers. %s", failure)
        with self._view_lock:
            self.view = ElectionView(False, None, str(failure))

    def _is_mine(self, winner: Winner | None) -> bool:
        return winner is not None and winner.candidate == self._me

    def _announce(self) -> None:
        view = self.view
        if view != self._announced and not self._closed.is_set():
            self._announced = view
            self._on_change()
