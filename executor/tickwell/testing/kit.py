"""What a test calls."""

import asyncio
from collections.abc import Mapping
from datetime import datetime
from typing import Any, Self, Unpack

from tickwell.app import App
from tickwell.checks import checked_count, checked_duration, checked_instant
from tickwell.client import Run
from tickwell.errors import InvalidInput, WrongState
from tickwell.job import Job
from tickwell.testing.clients import KitStandIn
from tickwell.testing.cluster import Cluster
from tickwell.testing.expectation import Expectation, Expected
from tickwell.testing.record import Record
from tickwell.testing.turns import Turns
from tickwell.v1.types_pb2 import ORIGIN_TICK
from tickwell.values.durations import Duration
from tickwell.values.instants import from_us, now_us
from tickwell.values.text import quoted

AnyJob = Job[..., Any]
Arguments = Mapping[str, Any]


class Kit:
    """Inside `with Kit()`, every `App` keeps its runs in memory, and only the test runs them.

    Its clock stands at `now`, by default the present, until the test moves it.
    """

    def __init__(self, *, now: datetime | None = None) -> None:
        self._cluster = Cluster(now_us() if now is None else checked_instant("now", now))
        self._turns = Turns(self._cluster)
        # One loop for the whole test, as in an executor, and not the thread's current one.
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)

    def __enter__(self) -> Self:
        if App.stand_in is not None:
            raise WrongState("A Kit is open already. Use that one, or close it first.")
        App.stand_in = KitStandIn(self._cluster)
        return self

    def __exit__(self, *exception: object) -> None:
        App.stand_in = None
        self._runner.close()

    @property
    def now(self) -> datetime:
        return from_us(self._cluster.now_us)

    def advance(self, by: Duration | datetime) -> None:
        """Moves the clock, by a duration or to a time, and runs nothing on the way."""
        self._turns.catch_up(self._later(by))

    def tick(self, job: AnyJob) -> Run:
        """Makes a tick's run, due now. Moving the clock never does: only a node reads schedules."""
        if not _checked(job).definition.HasField("schedule"):
            raise InvalidInput(f"Job {quoted(job.name)} has no schedule. Submit it.", field="job")
        arguments_json, due_at_us = job.definition.arguments_json, job.app.now_us()
        with self._cluster.lock:
            return self._cluster.add(
                job.app.name, job.name, due_at_us, origin=ORIGIN_TICK, arguments_json=arguments_json
            ).snapshot()

    def run_due(self, *, raise_errors: bool = True) -> list[Run]:
        """Runs what is due, and whatever that makes due. Gives those runs as they then stand.

        A handler's error is recorded on its run, and then raised here unless not `raise_errors`.
        """
        return self.run_for(0, raise_errors=raise_errors)

    def run_for(self, time: Duration | datetime, *, raise_errors: bool = True) -> list[Run]:
        """As `run_due`, while the clock moves: each run and each retry starts at its own time."""
        if asyncio._get_running_loop():
            raise WrongState("This test is async. Write `await arun_due()` or `await arun_for()`.")
        tried = []
        for turn in self._turns.until(self._later(time)):
            tried.append(turn.record)
            with self._turns.recording(turn, raise_errors=raise_errors):
                # A `def` handler stays on the test's thread, and so in its Django transaction.
                turn.result = turn.call() if turn.threaded else self._runner.run(turn.acall())
        return _as_they_stand(tried)

    async def arun_due(self, *, raise_errors: bool = True) -> list[Run]:
        return await self.arun_for(0, raise_errors=raise_errors)

    async def arun_for(self, time: Duration | datetime, *, raise_errors: bool = True) -> list[Run]:
        tried = []
        for turn in self._turns.until(self._later(time)):
            tried.append(turn.record)
            with self._turns.recording(turn, raise_errors=raise_errors):
                turn.result = await turn.acall()
        return _as_they_stand(tried)

    def runs(
        self,
        job: AnyJob | None = None,
        arguments: Arguments | None = None,
        **parts: Unpack[Expected],
    ) -> list[Run]:
        """The runs that match, of any origin and oldest first. `arguments` may be only some."""
        expectation = Expectation(None if job is None else _checked(job), arguments, parts)
        return list(filter(expectation.matches, self._all_runs()))

    def assert_submitted(
        self,
        job: AnyJob,
        arguments: Arguments | None = None,
        *,
        times: int = 1,
        **parts: Unpack[Expected],
    ) -> Run:
        """Submissions have made exactly `times` such runs. Gives the latest."""
        __tracebackhide__ = True
        return self._assert(
            _checked(job), arguments, parts, checked_count("times", times, 1, 10**9)
        )[-1]

    def assert_not_submitted(
        self,
        job: AnyJob | None = None,
        arguments: Arguments | None = None,
        **parts: Unpack[Expected],
    ) -> None:
        __tracebackhide__ = True
        self._assert(None if job is None else _checked(job), arguments, parts, 0)

    def _assert(
        self, job: AnyJob | None, arguments: Arguments | None, parts: Expected, times: int
    ) -> list[Run]:
        __tracebackhide__ = True
        expectation = Expectation(job, arguments, parts)
        submitted = [run for run in self._all_runs() if run.origin == "submission"]
        matching = list(filter(expectation.matches, submitted))
        if len(matching) != times:
            wanted = {0: "no run", 1: "1 run"}.get(times, f"{times} runs")
            raise expectation.failure(wanted, len(matching), submitted)
        return matching

    def _all_runs(self) -> list[Run]:
        self._turns.catch_up()
        with self._cluster.lock:
            return _as_they_stand(list(self._cluster.records.values()))

    def _later(self, time: Duration | datetime) -> int:
        if not isinstance(time, datetime):
            return self._cluster.now_us + checked_duration("time", time)
        if (later_us := checked_instant("time", time)) < self._cluster.now_us:
            raise InvalidInput(
                f"time {time} is before the kit's, {self.now}. Start earlier, with Kit(now=...).",
                field="time",
            )
        return later_us


def _checked(job: object) -> AnyJob:
    if not isinstance(job, Job):
        raise InvalidInput(f"job is {quoted(job)}. Give the job itself, not its name.", field="job")
    return job


def _as_they_stand(records: list[Record]) -> list[Run]:
    return [each.snapshot() for each in dict.fromkeys(records)]
