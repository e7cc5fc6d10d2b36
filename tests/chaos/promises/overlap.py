"""`overlap` and `limit` hold across the cluster, by the handlers' own journals.

An attempt stops counting only when its handler ends, or from the moment SQL records it as lost.
"""

from itertools import pairwise

from tests.chaos.evidence import FOR_EVER


def violations(case):
    for job, policy in case.evidence.policies.items():
        for start, others in crowds(case, job) if policy.limit or policy.overlap != "allow" else ():
            if policy.limit and len(others) >= policy.limit:
                yield f"{job} has a limit of {policy.limit}, but {start} joined {others}"
            rivals = [other for other in others if not _are_fellow_shards(case, start, other)]
            if policy.overlap != "allow" and rivals:
                yield f"{job} may not overlap, but ran twice at once: {rivals[0]}, {start}"
        if policy.overlap == "queue":
            yield from _broken_queue(case, job, policy.queue_cap)


def crowds(case, job):
    """Each start of the job that counts, with the attempts that were running then."""

    def counts_at(start, moment):
        return moment < min(start.ended_at, case.lost_at.get(start.attempt_id, FOR_EVER))

    starts = [
        start for run in case.evidence.runs if run.job == job for start in case.starts_of[run.id]
    ]
    running = []
    for start in sorted(starts, key=lambda start: start.started_at):
        running = [other for other in running if counts_at(other, start.started_at)]
        if start.started_at < case.lost_at.get(start.attempt_id, FOR_EVER):
            yield start, running
            running = [*running, start]


def _are_fellow_shards(case, one, other):
    whole, others_whole = (case.runs[start.run_id].whole_id for start in (one, other))
    return one.run_id != other.run_id and whole is not None and whole == others_whole


def _broken_queue(case, job, cap):
    runs = [run for run in case.runs_of[job] if run.state != "skipped"]
    firsts = [start for run in runs for start in case.starts_of[run.id][:1]]
    for earlier, later in pairwise(each for each in firsts if each.attempt_id not in case.lost_at):
        if later.started_at < earlier.started_at:
            yield f"{job} has a queue, but {later} went before {earlier}"
    for record in (run for run in case.runs_of[job] if run.state == "skipped"):
        tick = record.skipped_through
        since = tick - case.clock_error(tick, tick)
        ahead = sum(run.due_at < tick and (run.ended_at or FOR_EVER) >= since for run in runs)
        if ahead < cap:
            yield f"the tick of {job} at {tick} was skipped with only {ahead} runs ahead of it"
