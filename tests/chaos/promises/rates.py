"""`rate` spaces a job's starts.

A start may be held up on its way, so two can rightly come close together. What holds whatever the
delays: of the attempts that were planned after any moment, the n-th starts n - 1 spacings later.
"""

from tests.chaos.case import LONGEST_UNREAD

MOST_COMPARED = 200


def violations(case):
    for job, policy in case.evidence.policies.items():
        if policy.spacing:
            yield from _too_quick(case, job, policy.spacing)


def _too_quick(case, job, spacing):
    def planned_after(start):
        # Only one turn's claims can be held up for longer, by a commit whose answer is slow.
        return max(start.due_at, start.started_at - LONGEST_UNREAD - 2 * spacing)

    starts = [start for run in case.runs_of[job] for start in case.starts_of[run.id]]
    starts.sort(key=planned_after)
    for position, first in enumerate(starts):
        since = planned_after(first)
        moments = sorted(each.started_at for each in starts[position : position + MOST_COMPARED])
        for count, moment in enumerate(moments):
            early = since + count * spacing - moment
            if early > 0 and early > 2 * case.clock_error(since, moment):
                yield f"{job} started {count + 1} attempts from {since} to {moment}, over its rate"
                break
