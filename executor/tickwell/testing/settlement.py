"""What follows from an attempt's end: a retry, a whole's outcome, the runs that come after."""

from collections import defaultdict

import msgspec

from tickwell.executor.endings import Ending
from tickwell.testing.cluster import CANCELLED, Cluster, replaced_by
from tickwell.testing.record import Record
from tickwell.v1 import types_pb2 as pb
from tickwell.values.back_off import back_off, retry_of
from tickwell.values.enums import STATES, WORST_FIRST
from tickwell.values.joins import is_met


class Settlement:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        # By the child's app and name, and the due time: each parent's results so far.
        self._joins: dict[tuple[str, str, int], dict[str, list[str]]] = defaultdict(dict)

    def settle(self, record: Record, ending: Ending, definition: pb.JobDefinition) -> None:
        cluster, run, outcome = self._cluster, record.run, ending.outcome
        attempt = run.attempts[-1]
        attempt.outcome, attempt.ended_at_us = outcome, cluster.now_us
        attempt.error, attempt.traceback = ending.error, ending.traceback
        if outcome == pb.OUTCOME_SUCCEEDED:
            self._succeed(record, ending.result_json)
            return
        retry = retry_of(definition)
        snoozed = outcome == pb.OUTCOME_SNOOZED
        run.tries, run.started_at_us = run.tries - snoozed, 0
        same_key = cluster.live(cluster.with_key(run.app, run.job, run.key))
        if run.cancel_requested:
            cluster.end(record, pb.RUN_STATE_CANCELLED, CANCELLED)
        elif outcome == pb.OUTCOME_GAVE_UP or (not snoozed and run.tries >= retry.attempts):
            cluster.end(record, pb.RUN_STATE_FAILED, ending.error)
        elif len(same_key) > 1:
            cluster.end(record, pb.RUN_STATE_CANCELLED, replaced_by(same_key[-1]))
        else:
            # Without the jitter, so that a test can count on it.
            wait_us = ending.snooze_us if snoozed else back_off(retry, run.tries, luck=0)
            run.state, run.next_attempt_at_us = pb.RUN_STATE_WAITING, cluster.now_us + wait_us
            run.snoozes, run.error = run.snoozes + snoozed, ending.error or run.error

    def split(self, whole: Record, count: int) -> None:
        run = whole.run
        run.state, run.shards, run.next_attempt_at_us = pb.RUN_STATE_RUNNING, count, 0
        for index in range(count):
            shard = self._cluster.add(
                run.app,
                run.job,
                run.due_at_us,
                origin=pb.ORIGIN_SHARD,
                arguments_json=run.arguments_json,
                expires_at_us=run.expires_at_us,
                whole_id=run.id,
                shard=index,
                shards=count,
            )
            shard.whole, shard.parent_results_json = whole, whole.parent_results_json
            whole.shards.append(shard)

    def combine(self) -> None:
        """Ends each whole whose shards have all ended."""
        cluster = self._cluster
        for whole in list(cluster.unfinished.values()):
            if not whole.shards or cluster.live(whole.shards):
                continue
            shards = [each.run for each in whole.shards]
            whole.run.result_json = f"[{','.join(each.result_json or 'null' for each in shards)}]"
            states = {each.state for each in shards}
            worst = next((state for state in WORST_FIRST if state in states), None)
            if worst is None:
                self._succeed(whole, whole.run.result_json)
            elif whole.run.cancel_requested:
                cluster.end(whole, pb.RUN_STATE_CANCELLED, CANCELLED)
            else:
                bad = [each for each in shards if each.state == worst]
                why = f"{len(bad)} of {len(shards)} shards ended {STATES[worst]}."
                cluster.end(whole, worst, f"{why} Shard {bad[0].shard}: {bad[0].error}")

    def _succeed(self, record: Record, result_json: str) -> None:
        run = record.run
        run.result_json = result_json
        self._cluster.end(record, pb.RUN_STATE_SUCCEEDED)
        for child in () if record.whole else self._cluster.apps[run.app].jobs.values():
            if run.job in child.definition.after.jobs:
                self._follow(run, child.name, child.definition)

    def _follow(self, parent: pb.Run, child: str, definition: pb.JobDefinition) -> None:
        results = self._joins[parent.app, child, parent.due_at_us]
        results.setdefault(parent.job, []).append(parent.result_json or "null")
        successes = {name: len(results.get(name, ())) for name in definition.after.jobs}
        if is_met(successes, parent.job, any_parent=definition.after.any):
            new = self._cluster.add(
                parent.app,
                child,
                parent.due_at_us,
                origin=pb.ORIGIN_PARENT,
                arguments_json=definition.arguments_json,
            )
            latest = {name: msgspec.Raw(each[-1]) for name, each in results.items()}
            new.parent_results_json = msgspec.json.encode(latest).decode()
