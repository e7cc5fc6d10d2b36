"""Handler start minus due time, under steady load."""

import asyncio
import bisect
from collections.abc import Sequence

from bench.scenarios.scenario import Comparison, Figures, after_submitting, percentile
from bench.systems.system import System, Tuning
from bench.work import MILLISECOND, SECOND, Run, evenly_spaced, now, sleep_until

LIGHT_RATE = 200
HEAVY_RATE = 5000
NOTICE = SECOND
SUBMISSION_PAUSE_SECONDS = 0.01


async def submitted_beforehand(system: System, count: int) -> Figures:
    runs = evenly_spaced(range(count), after_submitting(count), LIGHT_RATE)
    await system.submit_many(runs)
    return await _lateness(system, runs)


async def submitted_meanwhile(system: System, count: int) -> Figures:
    runs = evenly_spaced(range(count), now() + 2 * NOTICE, HEAVY_RATE)
    submitted = 0
    while submitted < count:
        await asyncio.sleep(SUBMISSION_PAUSE_SECONDS)
        # By the clock, so that a slow system gets larger batches and not a lighter load.
        wanted = bisect.bisect(runs, now() + NOTICE, key=lambda run: run.due)
        if wanted > submitted:
            await system.submit_many(runs[submitted:wanted])
            submitted = wanted
    return await _lateness(system, runs)


async def _lateness(system: System, runs: Sequence[Run]) -> Figures:
    await sleep_until(runs[-1].due)
    await system.wait_until_recorded(runs)
    lateness = await system.checked_lateness(runs)
    return {
        "p50 (ms)": percentile(lateness, 50) / MILLISECOND,
        "p99 (ms)": percentile(lateness, 99) / MILLISECOND,
        "max (ms)": max(lateness) / MILLISECOND,
    }


SCENARIOS = [
    Comparison(
        "lateness",
        f"at {LIGHT_RATE} a second, all submitted beforehand",
        15 * LIGHT_RATE,
        Tuning.LATENESS,
        submitted_beforehand,
    ),
    Comparison(
        f"lateness-{HEAVY_RATE}",
        f"at {HEAVY_RATE:,} a second, each submitted a second ahead",
        10 * HEAVY_RATE,
        Tuning.LATENESS,
        submitted_meanwhile,
    ),
]
