"""Runs in memory, with a node's rules for keys, cancels and expiry."""

import threading
from collections import defaultdict
from typing import Any

from tickwell.app import App
from tickwell.errors import InvalidInput
from tickwell.outbox import Outbox
from tickwell.testing.record import Record
from tickwell.v1 import scheduler_pb2 as api
from tickwell.v1 import types_pb2 as pb
from tickwell.values.instants import from_us

CANCELLED = "It was cancelled."


class Cluster:
    def __init__(self, now_us: int) -> None:
        self.now_us = now_us
        self.apps: dict[str, App] = {}
        # Only those that the test has written to. It may have no database for the others.
        self.outboxes: dict[Outbox, None] = {}
        self.records: dict[int, Record] = {}
        self.unfinished: dict[int, Record] = {}
        # A web framework's test client may call from a thread of its own.
        self.lock = threading.RLock()
        self._by_key: dict[tuple[str, str, str], list[Record]] = defaultdict(list)

    def add(self, app: str, job: str, due_at_us: int, **fields: Any) -> Record:
        run = pb.Run(id=len(self.records) + 1, app=app, job=job, due_at_us=due_at_us, **fields)
        run.state, run.created_at_us = pb.RUN_STATE_WAITING, self.now_us
        run.next_attempt_at_us = due_at_us
        run.arguments_json = run.arguments_json or "{}"
        self.records[run.id] = self.unfinished[run.id] = record = Record(run)
        if run.key:
            self._by_key[app, job, run.key].append(record)
        return record

    def end(self, record: Record, state: pb.RunState.ValueType, why: str = "") -> None:
        run = record.run
        run.state, run.error, run.ended_at_us, run.next_attempt_at_us = state, why, self.now_us, 0
        del self.unfinished[run.id]

    def with_key(self, app: str, job: str, key: str) -> list[Record]:
        return self._by_key.get((app, job, key), [])

    def live(self, records: list[Record]) -> list[Record]:
        return [each for each in records if each.run.id in self.unfinished]

    def holder(self, app: str, job: str, key: str, from_run_id: int) -> Record | None:
        """The run that a submission of this key would have to keep or replace."""
        records = self.with_key(app, job, key)
        if live := self.live(records):
            # Its own handler continues it, but not past its cancel, after which others start anew.
            run = live[-1].run
            return live[-1] if (run.id == from_run_id) == run.cancel_requested else None
        held = [
            each
            for each in records
            if each.unique_for_us and each.run.ended_at_us + each.unique_for_us > self.now_us
        ]
        return held[-1] if held else None

    def submit(self, app: str, asked: api.Submission, from_run_id: int) -> api.Submitted:
        live = self.live(self.with_key(app, asked.job, asked.key))
        if kept := self.holder(app, asked.job, asked.key, from_run_id):
            replaces = asked.if_exists == api.IF_EXISTS_REPLACE
            if not (replaces and live and kept.run.id != from_run_id):
                return kept.submitted(created=False)
        asked_us = self.asked_time(asked)
        after_us = asked.expires_after_us
        new = self.add(
            app,
            asked.job,
            max(asked_us, self.now_us),
            origin=pb.ORIGIN_SUBMISSION,
            key=asked.key,
            arguments_json=asked.arguments_json,
            priority=asked.priority,
            expires_at_us=asked_us + after_us if after_us else asked.expires_at_us,
        )
        new.unique_for_us, new.expires_after_us = asked.unique_for_us, after_us
        for old in live:
            if old.running:
                new.predecessor = old
            else:
                self.end(old, pb.RUN_STATE_CANCELLED, replaced_by(new))
        return new.submitted(created=True)

    def cancel(self, live: list[Record]) -> api.Effect.ValueType:
        started = any(each.running for each in live)
        for each in [*live, *(shard for whole in live for shard in self.live(whole.shards))]:
            if each.running:
                each.run.cancel_requested = True
            else:
                self.end(each, pb.RUN_STATE_CANCELLED, CANCELLED)
        return api.EFFECT_ALREADY_STARTED if started else api.EFFECT_CANCELLED

    def reschedule(self, record: Record, at_us: int) -> api.Effect.ValueType:
        if record.running:
            return api.EFFECT_ALREADY_STARTED
        run, at_us = record.run, max(at_us, self.now_us)
        if record.expires_after_us:
            run.expires_at_us = at_us + record.expires_after_us
        elif 0 < run.expires_at_us <= at_us:
            raise InvalidInput(
                f"Run {run.id} expires at {from_us(run.expires_at_us)}, before the new time. "
                "Choose an earlier time, or submit it again with if_exists 'replace'.",
                field="at",
            )
        run.next_attempt_at_us = at_us
        if run.origin == pb.ORIGIN_SUBMISSION and not run.attempts:
            run.due_at_us = at_us
        return api.EFFECT_RESCHEDULED

    def asked_time(self, asked: api.Submission | api.RescheduleRunRequest) -> int:
        return asked.at_us if asked.HasField("at_us") else self.now_us + asked.delay_us

    def move_clock(self, now_us: int) -> None:
        """Ends the runs that expire on the way, each at its own time."""
        waiting = (each for each in self.unfinished.values() if each.waiting)
        expiring = [each for each in waiting if 0 < each.run.expires_at_us <= now_us]
        for record in sorted(expiring, key=lambda each: each.run.expires_at_us):
            self.now_us = max(self.now_us, record.run.expires_at_us)
            self.end(record, pb.RUN_STATE_EXPIRED, "It expired before an attempt could start.")
        self.now_us = now_us


def replaced_by(successor: Record) -> str:
    return f"It was replaced by run {successor.run.id}."
