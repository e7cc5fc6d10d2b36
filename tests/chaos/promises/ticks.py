"""2. Every tick gives exactly one run, or a record of why not.

No fault halts the cluster for long enough to misfire a tick, so overlap is the only good reason.
"""

from collections import Counter


def violations(case):
    for job, ticks in case.evidence.ticks.items():
        covered = Counter()
        for run in (each for each in case.runs_of[job] if each.tag is None):
            if run.due_at < ticks.start or (run.due_at - ticks.start) % ticks.step:
                yield f"run {run.id} of {job} is due at {run.due_at}, which is not a tick"
            elif run.state == "skipped":
                if case.policy(run).overlap == "allow":
                    yield f"the tick of {job} at {run.due_at} was skipped for no reason"
                last = min(run.skipped_through, ticks.stop)
                covered.update(range(run.due_at, last + 1, ticks.step))
            else:
                covered[run.due_at] += 1
        for tick in ticks:
            if not covered[tick]:
                yield f"the tick of {job} at {tick} has neither a run nor a record"
        for tick, count in covered.items():
            if count > 1:
                yield f"the tick of {job} at {tick} has {count} runs or records"
