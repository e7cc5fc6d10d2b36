"""A child runs once for each due time at which its parents succeeded, and never otherwise.

It starts after them, and with their results.
"""

from tests.chaos.evidence import grouped


def violations(case):
    for job, policy in case.evidence.policies.items():
        if not policy.parents:
            continue
        children = grouped(case.runs_of[job], "due_at")
        parents = [run for name in policy.parents for run in case.runs_of[name]]
        successes = grouped((run for run in parents if run.state == "succeeded"), "due_at")
        for due_at in sorted(children.keys() | successes.keys()):
            succeeded = {run.job: run for run in successes[due_at]}
            is_met = _is_met(policy, succeeded)
            count = len(children[due_at])
            if count > is_met or (count < is_met and due_at <= case.evidence.until):
                yield f"{job} has {count} runs at {due_at}, when {sorted(succeeded)} succeeded"
            elif count:
                for start in case.starts_with_shards(children[due_at][0]):
                    yield from _wrong_start(case, policy, start, succeeded)


def _is_met(policy, names):
    return (any if policy.any_parent else all)(name in names for name in policy.parents)


def _wrong_start(case, policy, start, succeeded):
    results = {
        name: case.result_of(run) for name, run in succeeded.items() if name in start.parents
    }
    if start.parents != results or not _is_met(policy, results):
        yield f"{start} was not given its parents' results"
    for name in results:
        settling = {
            run.attempt_id for run in (succeeded[name], *case.shards_of[succeeded[name].id])
        }
        for parent in case.starts_with_shards(succeeded[name]):
            if parent.attempt_id in settling and parent.ended_at > start.started_at:
                yield f"{start} came before the end of its parent's {parent}"
