"""What the jobs of `app` and `full_app` declare, stated again so that the checker need not trust
the product's reading of it."""

from tests.chaos.evidence import Policy

SECOND = 1_000_000

POLICIES = {
    "task": Policy(),
    "task_once": Policy(attempts=1),
    "thread": Policy(),
    "thread_once": Policy(attempts=1),
    "limited": Policy(limit=2),
    "rated": Policy(spacing=SECOND // 10),
    "sharded": Policy(shards=3),
    "sharded_once": Policy(attempts=1, shards=2),
    "broadcast": Policy(shards="broadcast"),
    "every": Policy(period=SECOND // 4),
    "cron": Policy(period=SECOND),
    "cron_once": Policy(attempts=1, period=SECOND, overlap="skip"),
    "queued": Policy(period=SECOND, overlap="queue", queue_cap=3),
    "replaced": Policy(period=SECOND, overlap="replace"),
    "swept": Policy(period=2 * SECOND, overlap="skip", shards=2),
    "polled": Policy(fixed_delay=SECOND // 2, overlap="skip"),
    "top": Policy(period=SECOND),
    "left": Policy(parents=("top",)),
    "right": Policy(parents=("top",), shards=2),
    "after_all": Policy(parents=("left", "right")),
    "after_any": Policy(parents=("left", "right"), any_parent=True),
    "close_order": Policy(through_outbox=True),
}
