"""Whether a node should take the lead, or unseat etcd's winner. Pure.

A wrong answer here costs only a change of leader. Safety rests on the fence, in `store/cluster.py`.
"""

from tickwell.values.instants import SECOND
from tickwell_scheduler.cluster.etcd import Candidate, ElectionView
from tickwell_scheduler.store.cluster import Lead

ABANDONED_AFTER = 10 * SECOND
STALLED_AFTER = 3.5  # Seconds.


def should_take(lead: Lead, view: ElectionView | None, me: Candidate, *, has_led: bool) -> bool:
    """`view` is None without etcd."""
    if view is not None and view.reachable:
        return view.winner is not None and view.winner.candidate == me
    # Since this node has the address now, an earlier holder of it is gone.
    predecessor = lead.address == me.address and not has_led
    return (
        lead.holder in (None, me.node_id)
        or predecessor
        or abs(lead.heartbeat_age) > ABANDONED_AFTER
    )


def should_evict(lead: Lead, winner: Candidate, me: Candidate, *, watched_for: float) -> bool:
    """Whether a winner that keeps its lease is nonetheless not leading.

    `watched_for` is how many seconds this node has seen it as the winner, with SQL in reach.
    """
    if winner == me:
        return False
    stalled = min(lead.heartbeat_age / SECOND, watched_for) > STALLED_AFTER
    return stalled or winner.address == me.address
