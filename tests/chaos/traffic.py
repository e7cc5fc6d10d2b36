"""Whether each feature was put to the test. A checker with nothing to judge passes anything."""

from collections import Counter

from tests.chaos.case import Case
from tests.chaos.promises import outbox, overlap

FEATURES = (
    "a tick skipped for overlap",
    "a tick queued",
    "a running tick replaced",
    "a limit reached",
    "a start held back by a rate",
    "a whole that succeeded",
    "a whole that failed",
    "a broadcast to several executors",
    "a child of all its parents",
    "a child of any parent",
    "a child withheld",
    "a tick after a fixed delay",
    "a handler killed",
    "an order timed out",
    "an order cancelled",
    "an outbox entry rolled back",
)


def traffic(evidence):
    """How often each of `FEATURES` was seen."""
    case = Case(evidence)
    seen = Counter(feature for run in evidence.runs for feature in _of_run(case, run))
    for job, policy in evidence.policies.items():
        crowds = overlap.crowds(case, job) if policy.limit else ()
        seen["a limit reached"] += sum(len(others) + 1 == policy.limit for _, others in crowds)
    seen["an order cancelled"] = sum(
        fate.ended_by == "cancel" for fate in outbox.fates(evidence.entries).values()
    )
    seen["an outbox entry rolled back"] = sum(not each.committed for each in evidence.entries)
    return {feature: seen[feature] for feature in FEATURES}


def untested(evidence):
    return [f"The trial never saw {what}." for what, n in traffic(evidence).items() if not n]


def _of_run(case, run):
    policy, starts, shards = case.policy(run), case.starts_of[run.id], case.shards_of[run.id]
    succeeded = run.state == "succeeded"
    waited = starts[0].started_at - run.due_at if starts else 0
    killed = any(record.outcome == "killed" for record in case.records_of[run.id])
    executors = {start.executor for shard in shards for start in case.starts_of[shard.id]}
    has_children = any(run.job in each.parents for each in case.evidence.policies.values())
    holds = {
        "a tick skipped for overlap": policy.overlap == "skip" and run.state == "skipped",
        "a tick queued": policy.overlap == "queue" and waited > policy.period,
        "a running tick replaced": policy.overlap == "replace" and killed,
        "a start held back by a rate": 0 < policy.spacing < waited,
        "a whole that succeeded": shards and succeeded,
        "a whole that failed": shards and run.state == "failed",
        "a broadcast to several executors": policy.shards == "broadcast" and len(executors) > 1,
        "a child of all its parents": len(policy.parents) > 1 and not policy.any_parent,
        "a child of any parent": policy.any_parent,
        "a child withheld": has_children and run.state == "failed",
        "a tick after a fixed delay": policy.fixed_delay and run is not case.runs_of[run.job][0],
        "a handler killed": killed and case.was_killed(run),
        "an order timed out": policy.through_outbox and succeeded,
    }
    return [feature for feature, seen in holds.items() if seen]
