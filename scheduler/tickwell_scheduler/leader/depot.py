"""Commits what is delivered for durable executors, which needs no stream of theirs."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, NoReturn

from tickwell.v1 import types_pb2 as pb
from tickwell.v1.executor_pb2 import Report
from tickwell.values.limits import TEXT_BYTES
from tickwell_scheduler.leader.mandate import Mandate
from tickwell_scheduler.leader.recorder import record
from tickwell_scheduler.leader.reports import ReportReader, Tidings
from tickwell_scheduler.leader.roster import Roster
from tickwell_scheduler.store import durable_attempts, runs
from tickwell_scheduler.store.attempts import LogRow
from tickwell_scheduler.store.durable_attempts import LogEnd
from tickwell_scheduler.store.tx import Timings, Tx


class Delivery(NamedTuple):
    held: dict[int, int]  # Run ids by attempt id.
    apps: dict[int, str]  # By run id.
    report: Report


class Depot:
    def __init__(
        self, mandate: Mandate, roster: Roster, log_limit: int, on_change: Callable[[], None]
    ) -> None:
        self._mandate, self._roster, self._on_change = mandate, roster, on_change
        self._log_limit = log_limit
        self._waiting: asyncio.Queue[tuple[Delivery, asyncio.Future[list[int]]]] = asyncio.Queue()

    async def deliver(self, delivery: Delivery) -> list[int]:
        """Gives the attempts that are still running. It never returns if the term ends first."""
        committed: asyncio.Future[list[int]] = asyncio.Future()
        self._waiting.put_nowait((delivery, committed))
        return await committed

    async def run(self) -> NoReturn:
        while True:
            delivery, committed = await self._waiting.get()
            if committed.cancelled():
                continue  # It will be sent again.
            async with self._roster.books:
                running = await self._mandate.write_results(partial(self._store, delivery=delivery))
                ended = delivery.held.keys() & {each.attempt_id for each in delivery.report.results}
                self._roster.note_delivered({each: delivery.held[each] for each in ended})
            self._on_change()
            if not committed.cancelled():
                committed.set_result(running)

    def _store(self, tx: Tx, delivery: Delivery) -> list[int]:
        now = self._mandate.clock.now()
        ready = {
            run.attempt_id: max(run.ready_at, run.claimed_at)
            for run in runs.lock(tx, list(delivery.apps)).values()
            if run.running and run.attempt_id and delivery.held.get(run.attempt_id) == run.id
        }
        by_app: dict[str, dict[int, int]] = defaultdict(dict)
        for attempt_id, run_id in delivery.held.items():
            by_app[delivery.apps[run_id]][attempt_id] = run_id
        batch = []
        for app, held in by_app.items():
            batch.append(tidings := Tidings(lambda: None, 0, Timings(app)))
            reader = ReportReader(held, dict(ready), self._log_limit, executor=None)
            reader.read(delivery.report, tidings, now)
            _honour_losses(tidings, delivery.report)
            if tidings.logs:
                ends = durable_attempts.log_ends(tx, list({row.run_id for row in tidings.logs}))
                tidings.logs = new_parts(tidings.logs, ends, self._log_limit + TEXT_BYTES)
        record(tx, batch, now)
        return list(ready.keys() - {each.attempt_id for each in delivery.report.results})


def new_parts(chunks: list[LogRow], ends: dict[int, LogEnd], room: int) -> list[LogRow]:
    """Speakers cut one log into different chunks, so only what lies past its end is stored."""
    parts = []
    for chunk in chunks:
        end, stored = ends.get(chunk.attempt_id, (0, 0))
        data, position = chunk.text.encode(), max(end, chunk.position)
        if stored < room and (text := data[position - chunk.position :].decode(errors="ignore")):
            parts.append(chunk._replace(position=position, text=text))
            ends[chunk.attempt_id] = LogEnd(chunk.position + len(data), stored + len(text))
    return parts


def _honour_losses(tidings: Tidings, report: Report) -> None:
    """An executor cannot say that it has lost itself, but its speaker can say so of it."""
    lost = {each.attempt_id for each in report.results if each.outcome == pb.OUTCOME_LOST}
    tidings.others = [
        each._replace(outcome=pb.OUTCOME_LOST) if each.attempt_id in lost else each
        for each in tidings.others
    ]
