"""Handler start minus due time, under steady load."""

import asyncio

from bench.figures import Figures, lateness_figures
from bench.scenarios.burst import LIGHT_RATE, load
from bench.scenarios.comparison import Comparison
from bench.systems.system import System, Tuning
from bench.targets import BEST_PEER, Target
from bench.work import SECOND, evenly_spaced, now, sleep_until

HEAVY_RATE = 5000
NOTICE = SECOND
SUBMISSION_PAUSE_SECONDS = 0.01


async def submitted_beforehand(system: System, count: int) -> Figures:
    runs = evenly_spaced(range(count), system.after_submitting(count), LIGHT_RATE)
    await load(system, runs)
    with system.metered() as cpu:
        await sleep_until(runs[-1].due)
        await system.wait_until_recorded(runs)
    return lateness_figures(await system.checked_lateness(runs)) | cpu


async def submitted_meanwhile(system: System, count: int) -> Figures:
    with system.metered() as cpu:
        first_due = now() + NOTICE
        await keep_submitting(system, count, first_due)
        await asyncio.sleep(NOTICE / SECOND)
        await system.wait_until_started(count)
    runs = evenly_spaced(range(count), first_due, HEAVY_RATE)
    await system.wait_until_recorded(runs)
    return lateness_figures(await system.checked_lateness(runs)) | cpu


async def keep_submitting(system: System, count: int, first_due: int) -> None:
    """By the clock, so that a slow system gets larger batches and not a lighter load."""
    submitted = 0
    while submitted < count:
        await asyncio.sleep(SUBMISSION_PAUSE_SECONDS)
        wanted = min(count, (now() + NOTICE - first_due) * HEAVY_RATE // SECOND)
        if wanted > submitted:
            await system.submit_many(evenly_spaced(range(submitted, wanted), first_due, HEAVY_RATE))
            submitted = wanted


SCENARIOS = [
    Comparison(
        "lateness",
        f"at {LIGHT_RATE} a second, all submitted beforehand",
        5 * LIGHT_RATE,
        Tuning.LATENESS,
        submitted_beforehand,
        [Target("p99 (ms)", "at most", 1, "Celery")],
    ),
    Comparison(
        f"lateness-{HEAVY_RATE}",
        f"at {HEAVY_RATE:,} a second, each submitted a second ahead",
        5 * HEAVY_RATE,
        Tuning.LATENESS,
        submitted_meanwhile,
        [Target("p99 (ms)", "at most", 0.1, BEST_PEER)],
    ),
]
