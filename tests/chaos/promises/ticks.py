"""2. Every tick gives exactly one run, or a record of why not.

No fault halts the cluster for long enough to misfire a tick, so overlap is the only good reason.
"""

from collections import Counter
from itertools import pairwise

from tests.chaos.evidence import grouped


def violations(case):
    by_job = grouped((run for run in case.evidence.runs if run.tag is None), "job")
    for job, ticks in case.evidence.ticks.items():
        covered = Counter()
        for run in by_job[job]:
            if run.due_at < ticks.start or (run.due_at - ticks.start) % ticks.step:
                yield f"run {run.id} of {job} is due at {run.due_at}, which is not a tick"
            elif run.state == "skipped":
                if job not in case.evidence.no_overlap:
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
        if job in case.evidence.no_overlap:
            yield from _second_copies(case, job, by_job[job])


def _second_copies(case, job, runs):
    starts = [start for run in runs for start in case.starts_of[run.id]]
    for earlier, later in pairwise(sorted(starts, key=lambda start: start.started_at)):
        if later.started_at < earlier.ended_at and not (
            case.was_away(earlier.executor, earlier.started_at, later.started_at)
            or case.was_draining(earlier.executor, later.started_at)
        ):
            yield f"{job} may not overlap, but ran twice at once: {earlier}, {later}"
