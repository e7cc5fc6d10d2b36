"""Puts one turn's attempts for one executor into a message."""

from dataclasses import dataclass, field

from tickwell.v1.executor_pb2 import Dispatch
from tickwell.values.instants import monotonic_us
from tickwell_scheduler.leader.rules import Rules
from tickwell_scheduler.runs.context import context_of
from tickwell_scheduler.store.claims import DueRun


@dataclass(slots=True)
class Starts:
    claimed_at: int
    claimed_at_monotonic: int
    # The attempt's id, when it may start, the names of its job and handler, its rules and its run.
    items: list[tuple[int, int, str, str, Rules, DueRun]] = field(default_factory=list)

    def write_into(self, dispatch: Dispatch) -> None:
        add, ahead = dispatch.starts.add, []
        for attempt_id, start_at, job, handler, rules, run in self.items:
            start = add()  # Setting fields one by one is quicker than passing them.
            start.attempt_id, start.run_id, start.job = attempt_id, run.id, job
            start.arguments_json = run.arguments or ""
            start.due_at_us, start.number = run.due_at, run.tries + 1
            # Setting a field costs more than asking whether it is needed.
            if start_at > self.claimed_at:
                ahead.append((start, start_at))
            if run.key:
                start.key = run.key
            if run.snoozes:
                start.snoozes = run.snoozes
            if rules.timeout:
                start.timeout_us = rules.timeout
            if handler:
                start.handler = handler
            if rules.program and job not in dispatch.programs:
                dispatch.programs[job].CopyFrom(rules.program)
            if run.context:
                context = context_of(run.context)
                start.shard, start.shards = context.shard, context.shards
                start.key = run.key or context.key or ""
                start.parent_results_json = context.parent_results
                if context.trace:
                    start.trace.update(context.trace)
        # Last of all, since any time that passes after this makes the starts late.
        dispatch.monotonic_us = monotonic_us()
        # Counted on from the claim, so that a step of the wall clock cannot hold a start back.
        now = self.claimed_at + dispatch.monotonic_us - self.claimed_at_monotonic
        dispatch.sent_at_us = now
        for start, start_at in ahead:
            if start_at > now:
                start.start_in_us = start_at - now
