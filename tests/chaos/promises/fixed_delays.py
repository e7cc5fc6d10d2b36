"""With a fixed delay, a tick always comes, that long after the last run has ended."""

from itertools import pairwise

from tests.chaos.case import SECOND

LONGEST_HALT = 60 * SECOND  # No fault halts the cluster for this long.


def violations(case):
    for job, policy in case.evidence.policies.items():
        if not policy.fixed_delay:
            continue
        runs = sorted(case.runs_of[job], key=lambda run: run.id)  # Clocks may be set back.
        if not runs or runs[-1].due_at <= case.evidence.until:
            yield f"{job} has stalled: its last run is {runs[-1:]}"
        for earlier, later in pairwise(runs):
            if problem := _wrong_with_tick(case, earlier, later, policy.fixed_delay):
                yield f"the tick of {job} at {later.due_at} {problem}, run {earlier.id}"


def _wrong_with_tick(case, earlier, later, delay):
    if later.state == "skipped":
        return "was skipped, though nothing but the last run could be in its way"
    if earlier.ended_at is None:
        return "came before the end of the last"
    if later.due_at > earlier.ended_at + delay + LONGEST_HALT:
        return "ended a stall since the last"
    ends = [s.ended_at for s in case.starts_of[earlier.id] if s.attempt_id not in case.lost_at]
    early = max([earlier.ended_at, *ends]) + delay - later.due_at
    if early > case.clock_error(earlier.due_at, later.due_at):
        return f"is {early} µs early, counted from the end of the last"
    return None
