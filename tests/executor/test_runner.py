"""Dispatches that a real leader sends only in a race, or never."""

import asyncio

from tests.servers import free_port
from tests.waiting import eventually
from tickwell import App
from tickwell.executor.capacity import Capacity
from tickwell.executor.children.child import Children
from tickwell.executor.offer import Offer
from tickwell.executor.programs import Programs
from tickwell.executor.reports import Reports
from tickwell.executor.runner import Runner
from tickwell.v1 import types_pb2 as types
from tickwell.v1.executor_pb2 import Dispatch
from tickwell.values.instants import monotonic_us


async def results_of(offers, *, then_kill=(), **dispatch):
    reports = Reports()
    programs = Programs(Capacity.resolve(), Children(), token="")
    loop = asyncio.get_running_loop()
    runner = Runner(
        loop, Capacity.resolve(), offers, reports, run_isolated=None, run_program=programs.run
    )
    runner.accept(Dispatch(stamp_us=monotonic_us(), **dispatch), monotonic_us())
    runner.kill(then_kill)
    await eventually(lambda: not runner.attempts)
    runner.drain()
    runner.close()
    return sorted(reports.next_report(1).report.results, key=lambda each: each.attempt_id)


async def test_an_attempt_that_is_killed_before_its_start_never_starts(tmp_path):
    app, trace = App("shop"), tmp_path / "ran"

    async def in_task():
        trace.touch()

    jobs = [app.job(in_task), app.job(lambda: trace.touch(), name="in_thread")]
    starts = [
        {"attempt_id": number, "job": job, "start_in_us": 200_000}
        for number, job in enumerate([*app.jobs, "command"])
    ]
    results = await results_of(
        {job.name: Offer(job, []) for job in jobs},
        starts=starts,
        programs={"command": {"command": f"touch {trace}"}},
        then_kill=range(3),
    )
    assert [each.outcome for each in results] == [types.OUTCOME_HANDED_BACK] * 3
    assert not trace.exists()


async def test_the_executor_has_the_last_word_on_what_it_allows(tmp_path):
    command, call = await results_of(
        {},
        starts=[{"attempt_id": 1, "job": "command"}, {"attempt_id": 2, "job": "call"}],
        programs={
            "command": {"command": f"touch {tmp_path}/ran"},
            "call": {"http": {"url": f"http://127.0.0.1:{free_port()}"}},
        },
    )
    assert "--allow-scripts" in command.error and "--allow-http" in call.error
    assert not any(tmp_path.iterdir())
