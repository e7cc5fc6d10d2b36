"""The evidence, indexed, and the only excuses that faults give.

Faults of nodes, etcd and the database are not even in the evidence: they excuse nothing.
"""

from tests.chaos.evidence import grouped

SECOND = 1_000_000
LOST_AFTER = 10 * SECOND
CLOCK_TOLERANCE = 2 * SECOND  # A node that is further off must stand aside.


class Case:
    def __init__(self, evidence):
        self.evidence = evidence
        self.runs = {run.id: run for run in evidence.runs}
        self.records = {attempt.id: attempt for attempt in evidence.attempts}
        self.records_of = grouped(evidence.attempts, "run_id")
        self.starts_of = grouped(sorted(evidence.starts, key=_as_claimed), "run_id")
        self.cancels_of = grouped(evidence.cancels, "run_id")
        self._absences_of = grouped(evidence.absences, "executor")

    def should_have_ended(self, run):
        return run.tag is not None or run.due_at <= self.evidence.until

    def was_away(self, executor, held_at, given_up_by):
        """Whether a leader was right to give up, by then, an attempt that the executor held."""
        return any(
            absence.until - absence.since >= LOST_AFTER
            and held_at <= absence.until
            and absence.since <= given_up_by
            for absence in self._absences_of[executor]
        )

    def was_draining(self, executor, moment):
        return self.evidence.drains.get(executor, moment + 1) <= moment

    def clock_error(self, since, until):
        """How far a node's clock may rightly have been from the true time, about then."""
        since, until = since - CLOCK_TOLERANCE, until + CLOCK_TOLERANCE
        steps = self.evidence.clock_steps
        offsets = [
            abs(step.offset) for step in steps if step.since <= until and since <= step.until
        ]
        return min(max(offsets, default=0), CLOCK_TOLERANCE)


def _as_claimed(start):
    return start.attempt_id, start.started_at
