"""A job's definition, in the form in which the leader's loop consults it."""

from functools import lru_cache

from tickwell.v1 import types_pb2 as pb
from tickwell.values.back_off import retry_of
from tickwell_scheduler.jobs.definition import decode
from tickwell_scheduler.jobs.timing import misfire_of, timing

DEFAULT_QUEUE_CAP = 10
_SETTLED_ROUTES = (pb.ROUTE_FIRST, pb.ROUTE_LAST, pb.ROUTE_HASH)
SHARED_LENGTH = 1024  # A longer definition is seldom that of many jobs, so no cache keeps it.


class Rules:
    def __init__(self, definition: pb.JobDefinition) -> None:
        scheduled = definition.HasField("schedule")
        rate = definition.rate
        self.definition = definition
        self.attempts = retry_of(definition).attempts
        self.timeout = definition.timeout_us
        self.arguments = definition.arguments_json or "{}"
        self.handler = definition.handler
        self.program = definition.program if definition.HasField("program") else None
        self.labels = dict(definition.labels)

        self.misfire = misfire_of(definition)
        self.jitter = definition.jitter_us
        self.fixed_delay = definition.schedule.fixed_delay_us
        # The same for two jobs that would tick alike.
        self.timing = _one_copy((*timing(definition), definition.misfire.SerializeToString()))
        self.anchored = not definition.schedule.cron  # Its ticks depend on when it was set.
        self.parents = tuple(definition.after.jobs)

        default_overlap = pb.OVERLAP_POLICY_SKIP if scheduled else pb.OVERLAP_POLICY_ALLOW
        self.overlap = definition.overlap.policy or default_overlap
        self.queue_cap = definition.overlap.cap or DEFAULT_QUEUE_CAP
        # A queue has no place for stale ticks if the job has said that it wants one at most.
        self.queues_unattended = not definition.HasField("misfire") or self.misfire.policy == "all"
        self.exclusive = self.overlap != pb.OVERLAP_POLICY_ALLOW
        self.sharded = definition.HasField("shards")
        self.broadcast = definition.shards.broadcast
        # The most attempts at once; zero for no limit.
        self.limit = definition.limit or int(self.exclusive and not self.sharded)
        # The least time between two starts.
        self.spacing = -(-rate.per_us // rate.count) if rate.count else 0
        self.route = 0 if definition.route == pb.ROUTE_LEAST_LOADED else definition.route

        # Whether the leader must know which of the job's runs are running.
        self.counted = bool(self.limit) or self.exclusive or self.route == pb.ROUTE_BUSY_OVER
        # Whether its choice of executor depends on all of them being there.
        self.needs_everyone = self.broadcast or self.route in _SETTLED_ROUTES
        # Whether a tick's run can be claimed as it is made.
        self.starts_plainly = not (self.sharded or self.spacing or self.needs_everyone)


def rules_of(stored: str) -> Rules:
    return _shared(stored) if len(stored) < SHARED_LENGTH else Rules(decode(stored))


@lru_cache(maxsize=4096)
def _shared(stored: str) -> Rules:
    return Rules(decode(stored))


@lru_cache(maxsize=1024)
def _one_copy(value: tuple[object, ...]) -> tuple[object, ...]:
    """The first that was equal to it. Comparing the two then reads neither."""
    return value
