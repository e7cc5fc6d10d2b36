"""The rules of the election: whoever creates the key has won, for as long as its lease lives.

The key alone says who has won. A renewal proves nothing, since it succeeds after the key is
deleted. A lease serves one claim, and is revoked before the next is granted, so a claim that timed
out and lands late can never leave a key that this node does not know of.
"""

import logging
from dataclasses import dataclass

import msgspec

lazy from tickwell_scheduler.cluster.etcd_member import Entry, Member

LEASE_SECONDS = 3
# A node that wins again after its eviction is alive, and only looks dead from here. Without a
# truce, nodes behind a rejecting firewall would evict each other without end.
TRUCE_SECONDS = 60.0
SIT_OUT_SECONDS = 0.5  # After losing the key, so that whoever evicted this node gets it.

log = logging.getLogger("tickwell.etcd")


@dataclass(frozen=True)
class Candidate:
    node_id: str  # New at every process start.
    address: str


@dataclass(frozen=True)
class Winner:
    candidate: Candidate
    revision: int  # The key's create_revision. Tells one win from the next; a restore rewinds it.


class Campaign:
    """One node's part. Any method may fail midway, and be called again with another member."""

    def __init__(self, me: Candidate) -> None:
        self.ttl = LEASE_SECONDS
        self._me = me
        self._lease = 0
        self.sit_out_until = 0.0
        self._truces: dict[str, float] = {}

    @property
    def has_lease(self) -> bool:
        return self._lease != 0

    def advance(
        self, etcd: Member, *, standing: bool, suspect: Winner | None, now: float
    ) -> Winner | None:
        """Renews, evicts `suspect` and claims a free key, as far as each applies."""
        self.renew(etcd)
        entry = etcd.read()
        if entry and self._is_stray(entry):
            log.warning("Deleting an election key in etcd that no node stands behind")
            entry = etcd.delete(entry)
        elif entry and suspect and _winner(entry) == suspect and self._may_evict(suspect, now):
            entry = etcd.delete(entry)
            self._truces[suspect.candidate.node_id] = now + TRUCE_SECONDS
            log.info("Evicted %s from the etcd election", suspect.candidate.address)
        if self._lease and (entry is None or entry.lease != self._lease):
            self.sit_out_until = now + SIT_OUT_SECONDS
            self.resign(etcd)
        if entry is None and standing and now >= self.sit_out_until:
            self._lease, self.ttl = etcd.grant(LEASE_SECONDS)
            entry = etcd.create(msgspec.json.encode(self._me), self._lease)
        return _winner(entry) if entry else None

    def renew(self, etcd: Member) -> None:
        if self._lease:
            etcd.renew(self._lease)

    def resign(self, etcd: Member) -> None:
        """Revokes the lease, which takes the key with it."""
        if self._lease:
            etcd.revoke(self._lease)
            self._lease = 0

    def _is_stray(self, entry: Entry) -> bool:
        """Whether it was written by hand, or is an old win of ours that a restore brought back."""
        winner = _winner(entry)
        if winner is None or not entry.lease:
            return True
        return winner.candidate == self._me and entry.lease != self._lease

    def _may_evict(self, suspect: Winner, now: float) -> bool:
        self._truces = {node_id: end for node_id, end in self._truces.items() if end > now}
        return suspect.candidate.node_id not in self._truces


def _winner(entry: Entry) -> Winner | None:
    try:
        return Winner(msgspec.json.decode(entry.value, type=Candidate), entry.create_revision)
    except msgspec.DecodeError, UnicodeDecodeError:
        return None
