"""The evidence, indexed, and the only excuses that faults give.

Faults of nodes, etcd and the database are not even in the evidence: they excuse nothing.
"""

from tests.chaos.evidence import FOR_EVER, grouped

SECOND = 1_000_000
LOST_AFTER = 10 * SECOND
CLOCK_TOLERANCE = 2 * SECOND  # A node that is further off must stand aside.
# The times that an executor reports leave out how long the start lay in its socket.
LONGEST_UNREAD = 5 * SECOND


class Case:
    def __init__(self, evidence):
        self.evidence = evidence
        self.runs = {run.id: run for run in evidence.runs}
        self.records = {attempt.id: attempt for attempt in evidence.attempts}
        self.records_of = grouped(evidence.attempts, "run_id")
        self.starts_of = grouped(sorted(evidence.starts, key=_as_claimed), "run_id")
        self.lost_at = {loss.id: loss.ended_at for loss in reversed(evidence.losses)}
        in_order = sorted(evidence.runs, key=lambda run: (run.due_at, run.shard))
        self.runs_of = grouped((run for run in in_order if not run.whole_id), "job")
        self.shards_of = grouped((run for run in in_order if run.whole_id), "whole_id")
        self._cancels_of = grouped(evidence.cancels, "run_id")
        self._replacing = grouped((each for each in evidence.submits if each.replaces), "key")
        self._absences_of = grouped(evidence.absences, "executor")

    def policy(self, run):
        return self.evidence.policies[run.job]

    def starts_with_shards(self, run):
        return [
            start for each in (run, *self.shards_of[run.id]) for start in self.starts_of[each.id]
        ]

    def result_of(self, run):
        """What the handlers of a run that succeeded must have returned."""
        return [shard.attempt_id for shard in self.shards_of[run.id]] or run.attempt_id

    def should_have_ended(self, run):
        submitted = self.runs.get(run.whole_id, run).tag is not None
        return run.due_at <= self.evidence.until or (
            submitted and not self.policy(run).through_outbox
        )

    def cancels_of(self, run):
        """Those that took effect, or may have. A shard's are its whole's."""
        cancels = self._cancels_of[run.whole_id or run.id]
        return [each for each in cancels if each.effect in ("cancelled", "already_started", None)]

    def was_cancelled(self, run):
        """Whether a caller, a later submission or a later tick gave a reason to cancel it."""
        replaced = any(it.job == run.job and it.tag != run.tag for it in self._replacing[run.key])
        return bool(self.cancels_of(run)) or replaced or self.was_overtaken(run)

    def was_killed(self, run):
        return any(cancel.kills and cancel.effect for cancel in self.cancels_of(run))

    def was_overtaken(self, run):
        policy = self.policy(run)
        next_tick = run.due_at + policy.period
        since = next_tick - self.clock_error(next_tick, next_tick)
        return policy.overlap == "replace" and (run.ended_at or FOR_EVER) >= since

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
