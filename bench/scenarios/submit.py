"""How fast runs are stored: in bulk, from many tasks at once, and one after another."""

import asyncio
import math
from collections.abc import Sequence
from time import perf_counter

from bench.figures import Figures, percentile
from bench.scenarios.comparison import Comparison
from bench.systems.system import System, Tuning
from bench.targets import Target
from bench.work import SECOND, InvalidTrial, Run, all_at_once, now

RUNS = 100_000
TASKS = 200
FAR_AHEAD = 3600 * SECOND

BULK = "in bulk (runs/s)"
CONCURRENT = f"from {TASKS} tasks (runs/s)"
ALONE = "one by one, p50 (ms)"


async def submit(system: System, count: int) -> Figures:
    runs = all_at_once(count, now() + FAR_AHEAD)
    fifth, fiftieth = runs[: math.ceil(count / 5)], runs[: math.ceil(count / 50)]
    await system.submit(runs[0])  # Connecting is not part of any figure.
    await system.submit_alone(runs[0])

    with system.metered() as bulk_cpu:
        began = perf_counter()
        await system.submit_many(runs)
        bulk_rate = count / (perf_counter() - began)
    with system.metered() as concurrent_cpu:
        concurrent_rate = await _rate_from_tasks(system, fifth)
    with system.metered() as lone_cpu:
        waits = [await _milliseconds_alone(system, run) for run in fiftieth]

    submitted = 2 + count + len(fifth) + len(fiftieth)
    if (stored := await system.count_unfinished()) != submitted:
        raise InvalidTrial(f"{system.name} stored {stored:,} runs for {submitted:,} submissions.")
    return {
        BULK: bulk_rate,
        CONCURRENT: concurrent_rate,
        ALONE: percentile(waits, 50),
        "one by one, p99 (ms)": percentile(waits, 99),
        **{f"in bulk, {row}": used for row, used in bulk_cpu.items()},
        **{f"from tasks, {row}": used for row, used in concurrent_cpu.items()},
        **{f"one by one, {row}": used for row, used in lone_cpu.items()},
    }


async def _rate_from_tasks(system: System, runs: Sequence[Run]) -> float:
    began = perf_counter()
    await submit_from_tasks(system, runs)
    return len(runs) / (perf_counter() - began)


async def submit_from_tasks(system: System, runs: Sequence[Run]) -> None:
    remaining = iter(runs)

    async def keep_submitting() -> None:
        for run in remaining:
            await system.submit(run)

    await asyncio.gather(*(keep_submitting() for _ in range(TASKS)))


async def _milliseconds_alone(system: System, run: Run) -> float:
    began = perf_counter()
    await system.submit_alone(run)
    return (perf_counter() - began) * 1000


SCENARIOS = [
    Comparison(
        "submit",
        "in bulk, a fifth as many from tasks, and a fiftieth one by one",
        RUNS,
        Tuning.SUBMISSION,
        submit,
        [
            Target(BULK, "at least", 1.5, "PgQueuer"),
            Target(CONCURRENT, "at least", 20_000),
            Target(ALONE, "at most", 2),
        ],
        peers=["PgQueuer"],
    )
]
