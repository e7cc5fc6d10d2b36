"""Very many cron jobs, which all tick on the same seconds."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from functools import partial
from time import perf_counter

from bench.figures import Figures, lateness_figures
from bench.scenarios.burst import RUN_UP
from bench.scenarios.scenario import Solo, Stage
from bench.stamps import Stamp, checked_lateness
from bench.systems.tickwell import APP, SLOTS, Tickwell, TickwellWithoutExecutors
from bench.targets import Target
from bench.work import SECOND, InvalidTrial, Run, now, sleep_until, tick_number
from tests.harness import TICKWELL
from tickwell import Client

APP_TARGET = "bench.systems.tickwell_cron_app:app"
PATIENCE_SECONDS = 300
SETTLING_SECONDS = 2
GRACE_SECONDS = 10  # A tick that has not started this long after the last one was missed.


async def ticking(stage: Stage, *, period: int, ticks: int) -> AsyncIterator[tuple[str, Figures]]:
    """Each trial is `ticks` ticks of every job. They follow one another without a break."""
    async with stage.tickwell(TickwellWithoutExecutors) as system:
        set_up = _declare_jobs(system, stage.size, period)
        first = ((now() // SECOND + SETTLING_SECONDS) // period + 1) * period
        length = ticks * period
        stretches = [
            range(first + turn * length, first + (turn + 1) * length, period)
            for turn in range(stage.repeat)
        ]
        await sleep_until(first * SECOND - RUN_UP)
        cpus = []
        for seconds in stretches:
            with system.metered() as cpu:
                await sleep_until(seconds.stop * SECOND - RUN_UP)
            cpus.append(cpu)
        stamps = await _stamps_of(system, range(first, stretches[-1].stop, period), stage.size)
    for seconds, cpu in zip(stretches, cpus, strict=True):
        yield system.name, _figures(stamps, seconds, stage.size) | cpu | set_up


def _declare_jobs(system: Tickwell, count: int, period: int) -> Figures:
    url, token = system.node.address, system.token
    with Client(APP, url=url, token=token, tls=False, deadline=PATIENCE_SECONDS) as client:
        client.pause_app()  # Or the first jobs would tick while the rest were being stored.
        began = perf_counter()
        system.launch_worker(
            [*TICKWELL, "executor", APP_TARGET, f"--slots={SLOTS}"],
            TICKWELL_URL=url,
            TICKWELL_TOKEN=token,
            BENCH_JOBS=str(count),
            BENCH_CRON=f"0/{period} * * * * ?",
        )
        system.wait_for_executors(1, PATIENCE_SECONDS)
        declared = perf_counter()
        client.resume_app()
    return {"declaring them (s)": declared - began, "resuming them (s)": perf_counter() - declared}


async def _stamps_of(system: Tickwell, seconds: range, jobs: int) -> list[Stamp]:
    stamps: list[Stamp] = []
    while len(stamps) < len(seconds) * jobs and now() < (seconds.stop + GRACE_SECONDS) * SECOND:
        await asyncio.sleep(1)  # Reading takes CPU time from any tick that is still to start.
        stamps += _within(system.take_stamps(), seconds)
    return stamps


def _within(stamps: Sequence[Stamp], seconds: range) -> list[Stamp]:
    numbers = range(tick_number(seconds.start, 0), tick_number(seconds.stop, 0))
    return [stamp for stamp in stamps if stamp.number in numbers]


def _figures(all_stamps: Sequence[Stamp], seconds: range, jobs: int) -> Figures:
    stamps = _within(all_stamps, seconds)
    if not stamps:
        raise InvalidTrial(f"No job started in {seconds.stop - seconds.start} s.")
    started = {stamp.number for stamp in stamps}
    ticks = [Run(tick_number(at, job), at * SECOND) for at in seconds for job in range(jobs)]
    lateness = checked_lateness([tick for tick in ticks if tick.number in started], stamps)
    return {"missed": len(ticks) - len(started), **lateness_figures(list(lateness.values()))}


NONE_MISSED = Target("missed", "at most", 0, every_sample=True)
SCENARIOS = [
    Solo(
        "cron-burst",
        "{:,} cron jobs on the same second",
        100_000,
        partial(ticking, period=10, ticks=1),
        [Target("max (ms)", "at most", 3000), NONE_MISSED],
    ),
    Solo(
        "cron-steady",
        "{:,} cron jobs, each every second, in unbroken stretches of 20 s",
        10_000,
        partial(ticking, period=1, ticks=20),
        [Target("p99 (ms)", "at most", 500, every_sample=True), NONE_MISSED],
    ),
]
