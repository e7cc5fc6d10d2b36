"""Picks the runs to try, one at a time, and moves the clock from each to the next."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import Context
from itertools import count
from typing import Any

from tickwell.context import CurrentRun, running
from tickwell.errors import WrongState
from tickwell.executor import endings
from tickwell.executor.offer import Offer
from tickwell.job import Job
from tickwell.outbox.forwarder import Forwarder
from tickwell.testing.cluster import Cluster
from tickwell.testing.record import Record
from tickwell.testing.settlement import Settlement
from tickwell.v1 import types_pb2 as pb

MOST_TRIES_AT_ONE_INSTANT = 5000


class Turn:
    """One attempt, which has started and is for its taker to call."""

    def __init__(self, record: Record, job: Job[..., Any], offer: Offer, attempt_id: int) -> None:
        self.record, self.job, self.threaded = record, job, offer.threaded
        self.result: object = None
        self._offer = offer
        self._run = CurrentRun(record.start(attempt_id))
        self._context = Context()  # Empty, as in an executor.
        self._context.run(running.set, self._run)

    def call(self) -> object:
        return self._context.run(self._offer.call, self._run)

    async def acall(self) -> object:
        if self.threaded:
            return await asyncio.to_thread(self.call)
        return await asyncio.create_task(self._awaited(), context=self._context)

    async def _awaited(self) -> object:
        return await self._offer.call(self._run)


class Turns:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._settlement = Settlement(cluster)
        self._attempt_ids = count(1)

    def catch_up(self, now_us: int | None = None) -> None:
        """Does what a relay and a leader would have done by then, short of starting anything."""
        cluster = self._cluster
        self._relay()
        with cluster.lock:
            cluster.move_clock(cluster.now_us if now_us is None else now_us)
            self._settlement.combine()

    def until(self, end_us: int) -> Iterator[Turn]:
        cluster, tries = self._cluster, 0
        while True:
            self.catch_up()
            if turn := self._start_next():
                yield turn
                if (tries := tries + 1) == MOST_TRIES_AT_ONE_INSTANT:
                    raise WrongState(
                        f"{tries:,} attempts have run with the clock standing still, the last of "
                        f"{turn.job.name}. Does it snooze or submit again with no delay?"
                    )
            elif cluster.now_us < end_us:
                coming = (each.run.next_attempt_at_us for each in self._startable())
                self.catch_up(min([end_us, *coming]))
                tries = 0
            else:
                return

    @contextmanager
    def recording(self, turn: Turn, *, raise_errors: bool) -> Iterator[None]:
        error: BaseException | None = None
        try:
            yield
        except BaseException as raised:
            error = raised
        ending = endings.returned(turn.result) if error is None else endings.raised(error)
        with self._cluster.lock:
            self._settlement.settle(turn.record, ending, turn.job.definition)
        if error is not None and ending.outcome == pb.OUTCOME_FAILED:
            # Such as Ctrl-C and `pytest.fail`, which are meant for the test and not for the run.
            stops_the_test = not isinstance(error, Exception | SystemExit)
            if raise_errors or stops_the_test:
                raise error

    def _relay(self) -> None:
        for outbox in list(self._cluster.outboxes):
            with outbox.open() as store:
                while Forwarder(store, outbox.app.client, outbox.app.now_us).forward_page():
                    pass

    def _startable(self) -> list[Record]:
        apps = self._cluster.apps
        return [
            each
            for each in list(self._cluster.unfinished.values())
            if each.may_start and each.run.job in apps[each.run.app].jobs
        ]

    def _start_next(self) -> Turn | None:
        cluster = self._cluster
        with cluster.lock:
            due = [each for each in self._startable() if _ready_at(each) <= cluster.now_us]
            if not due:
                return None
            first = min(due, key=_ready_at).run
            rivals = (
                each for each in due if (each.run.app, each.run.job) == (first.app, first.job)
            )
            record = min(
                rivals, key=lambda each: (not each.whole, -each.run.priority, _ready_at(each))
            )
            app, run = cluster.apps[first.app], record.run
            job = app.jobs[run.job]
            if job.definition.HasField("shards") and not record.whole:
                self._settlement.split(record, job.definition.shards.count or 1)
                return self._start_next()
            offer, attempt_id = Offer(job, app.wrappers), next(self._attempt_ids)
            run.state, run.tries = pb.RUN_STATE_RUNNING, run.tries + 1
            run.started_at_us, run.next_attempt_at_us = cluster.now_us, 0
            run.attempts.add(
                id=attempt_id, number=run.tries, executor="kit", started_at_us=cluster.now_us
            )
            return Turn(record, job, offer, attempt_id)


def _ready_at(record: Record) -> int:
    return record.run.next_attempt_at_us
