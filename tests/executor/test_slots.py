"""However many starts it is sent, an executor runs no more at once than it may."""

import asyncio
import random
import threading
import time

from tests.waiting import eventually
from tickwell import App
from tickwell.executor import slots
from tickwell.executor.capacity import Capacity
from tickwell.executor.offer import Offer
from tickwell.executor.reports import Reports
from tickwell.executor.runner import Runner
from tickwell.v1 import types_pb2 as types
from tickwell.v1.executor_pb2 import Dispatch
from tickwell.values.instants import HOUR, SECOND, monotonic_us


class Overbooked:
    def __init__(self, handlers, jobs, **capacity):
        app, self._reports = App("shop"), Reports()
        offers = {each.__name__: Offer(app.job(each), []) for each in handlers}
        self.runner = Runner(
            *(asyncio.get_running_loop(), Capacity.resolve(**capacity), offers, self._reports),
            run_isolated=None,
            run_program=None,
        )
        starts = [
            {"attempt_id": number, "job": job, "arguments_json": f'{{"number": {number}}}'}
            for number, job in enumerate(jobs)
        ]
        self.runner.accept(Dispatch(stamp_us=monotonic_us() + HOUR, starts=starts), monotonic_us())

    async def outcomes(self):
        await eventually(lambda: not self.runner.attempts)
        self.runner.drain()
        self.runner.close()
        results = self._reports.next_report(1).report.results
        return [each.outcome for each in sorted(results, key=lambda each: each.attempt_id)]


async def test_they_start_in_order_within_the_slots_and_threads(monkeypatch):
    monkeypatch.setattr(slots, "PATIENCE_US", HOUR)
    luck, in_tasks, on_threads, seen, order = random.Random(5), set(), set(), [], []

    async def task(number):
        in_tasks.add(number)
        order.append(number)
        seen.append((len(in_tasks) + len(on_threads), len(on_threads)))
        await asyncio.sleep(luck.random() / 1000)
        in_tasks.remove(number)

    def thread(number):
        on_threads.add(number)
        seen.append((len(in_tasks) + len(on_threads), len(on_threads)))
        threading.Event().wait(0.001)
        on_threads.remove(number)

    jobs = luck.choices(["task", "thread", "unknown"], [10, 5, 1], k=300)
    outcomes = await Overbooked([task, thread], jobs, slots=5, threads=2).outcomes()
    wanted = [types.OUTCOME_FAILED if job == "unknown" else types.OUTCOME_SUCCEEDED for job in jobs]
    assert outcomes == wanted
    assert order == sorted(order)
    assert max(running for running, _ in seen) == 5
    assert max(threads for _, threads in seen) <= 2


async def test_those_that_wait_long_are_handed_back_unstarted():
    finish, started = asyncio.Event(), []

    async def slow(number):
        started.append(number)
        await finish.wait()

    executor = Overbooked([slow], ["slow"] * 5, slots=2)
    await eventually(lambda: len(executor.runner.attempts) == 2)
    finish.set()
    assert (
        await executor.outcomes() == [types.OUTCOME_SUCCEEDED] * 2 + [types.OUTCOME_HANDED_BACK] * 3
    )
    assert started == [0, 1]


async def test_a_blocked_loop_does_not_lengthen_the_wait():
    async def blocking(number):
        time.sleep(slots.PATIENCE_US / SECOND)

    outcomes = await Overbooked([blocking], ["blocking"] * 2, slots=1).outcomes()
    assert outcomes == [types.OUTCOME_SUCCEEDED, types.OUTCOME_HANDED_BACK]


async def test_a_drain_hands_back_those_that_wait(monkeypatch):
    monkeypatch.setattr(slots, "PATIENCE_US", HOUR)

    async def quick(number): ...

    executor = Overbooked([quick], ["quick"] * 3, slots=1)
    executor.runner.drain()
    assert await executor.outcomes() == [types.OUTCOME_SUCCEEDED] + [types.OUTCOME_HANDED_BACK] * 2
