"""What a tick does when earlier runs of its job are not over. Pure."""

from enum import Enum

from tickwell.v1 import types_pb2 as pb
from tickwell_scheduler.leader.rules import Rules
from tickwell_scheduler.runs import skip_reasons


class Decision(Enum):
    """The value of one that skips the tick is the reason."""

    RUN = 1
    OVERTAKE = 2
    BUSY = skip_reasons.BUSY
    QUEUE_FULL = skip_reasons.QUEUE_FULL
    UNATTENDED = skip_reasons.UNATTENDED


def waiting_that_matter(rules: Rules) -> int:
    """`decide` gives the same answer for any more than this many."""
    return rules.queue_cap if rules.overlap == pb.OVERLAP_POLICY_QUEUE else 1


def decide(rules: Rules, *, running: bool, waiting: int, unattended: bool) -> Decision:
    """`waiting` counts the runs that are due and unstarted.

    The job is `unattended` if no executor offers it and one of those has waited out the grace.
    """
    if rules.overlap == pb.OVERLAP_POLICY_ALLOW:
        return Decision.UNATTENDED if unattended else Decision.RUN
    if rules.overlap == pb.OVERLAP_POLICY_QUEUE:
        if unattended and not rules.queues_unattended:
            return Decision.UNATTENDED
        return Decision.QUEUE_FULL if waiting >= rules.queue_cap else Decision.RUN
    if not (running or waiting):
        return Decision.RUN
    if rules.overlap == pb.OVERLAP_POLICY_REPLACE and not unattended:
        return Decision.OVERTAKE
    return Decision.UNATTENDED if unattended else Decision.BUSY
