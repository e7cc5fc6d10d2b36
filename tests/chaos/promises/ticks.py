"""2. Every tick gives exactly one run, or a record of why not."""

from collections import Counter

from tests.chaos.evidence import grouped


def violations(case):
    by_job = grouped((run for run in case.evidence.runs if run.tag is None), "job")
    for job, ticks in case.evidence.ticks.items():
        covered = Counter()
        for run in by_job[job]:
            if run.due_at < ticks.start or (run.due_at - ticks.start) % ticks.step:
                yield f"run {run.id} of {job} is due at {run.due_at}, which is not a tick"
            elif run.state == "skipped":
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
