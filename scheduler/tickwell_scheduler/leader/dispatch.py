"""Puts one turn's attempts for one executor into a message."""

import time
from dataclasses import dataclass, field

from tickwell.v1.executor_pb2 import Dispatch
from tickwell.values.instants import SECOND
from tickwell_scheduler.leader.rules import Rules
from tickwell_scheduler.runs.context import context_of
from tickwell_scheduler.store.claims import DueRun


@dataclass(slots=True)
class Starts:
    claimed_at: int
    claimed_at_monotonic: float
    # The attempt's id, when it may start, the names of its job and handler, its rules and its run.
    items: list[tuple[int, int, str, str, Rules, DueRun]] = field(default_factory=list)

    def write_into(self, dispatch: Dispatch) -> None:
        # Counted on from the claim, so that a step of the wall clock cannot hold a start back.
        elapsed = time.monotonic() - self.claimed_at_monotonic
        dispatch.sent_at_us = now = self.claimed_at + int(elapsed * SECOND)
        add = dispatch.starts.add
        for attempt_id, start_at, job, handler, rules, run in self.items:
            _, _, run_id, due_at, _, tries, snoozes, key, _, stored_context, arguments = run
            start = add(
                attempt_id=attempt_id,
                run_id=run_id,
                job=job,
                arguments_json=arguments,
                due_at_us=due_at,
                number=tries + 1,
            )
            # Setting a field costs more than asking whether it is needed.
            if start_at > now:
                start.start_in_us = start_at - now
            if key:
                start.key = key
            if snoozes:
                start.snoozes = snoozes
            if rules.timeout:
                start.timeout_us = rules.timeout
            if handler:
                start.handler = handler
            if rules.program and job not in dispatch.programs:
                dispatch.programs[job].CopyFrom(rules.program)
            if stored_context:
                context = context_of(stored_context)
                start.shard, start.shards = context.shard, context.shards
                start.key = key or context.key or ""
                start.parent_results_json = context.parent_results
                if context.trace:
                    start.trace.update(context.trace)
