"""Steady load for a long time, with retention deleting as fast as runs end."""

import asyncio
from collections.abc import AsyncIterator

from bench.cpu import megabytes
from bench.figures import Figures, lateness_figures
from bench.scenarios.lateness import HEAVY_RATE, NOTICE, keep_submitting
from bench.scenarios.scenario import Solo, Stage, show_progress
from bench.stamps import checked_lateness
from bench.systems.tickwell import Tickwell
from bench.targets import Target
from bench.work import SECOND, evenly_spaced, now, sleep_until

SECONDS = 600
THIRDS = ("first third", "middle third", "last third")  # In the first, history fills up.
SAMPLES_A_THIRD = 10
TABLES = {"live table (MB)": "tickwell_runs", "history (MB)": "tickwell_history"}


async def soak(stage: Stage) -> AsyncIterator[tuple[str, Figures]]:
    class Forgetful(Tickwell):
        node_flags = (f"--retention={max(1, stage.size // 20)}s",)

    samples = len(THIRDS) * SAMPLES_A_THIRD
    each = stage.size * HEAVY_RATE // samples  # Runs in a sample.
    async with stage.tickwell(Forgetful) as system:
        first_due = now() + NOTICE
        submitting = asyncio.create_task(keep_submitting(system, each * samples, first_due))
        await sleep_until(first_due)
        readings = []
        for sample in range(1, samples + 1):
            readings.append(
                await _reading(system, first_due + sample * each * SECOND // HEAVY_RATE)
            )
            show_progress(f"soak, {sample} of {samples}", readings[-1])
        await submitting
        await system.wait_until_started(each * samples)
        stamps = system.take_stamps()
    lateness = checked_lateness(evenly_spaced(range(each * samples), first_due, HEAVY_RATE), stamps)
    for sample, reading in enumerate(readings):
        late = [lateness[number] for number in range(sample * each, (sample + 1) * each)]
        yield THIRDS[sample // SAMPLES_A_THIRD], reading | lateness_figures(late)


async def _reading(system: Tickwell, until: int) -> Figures:
    with system.metered() as cpu:
        began, started = now(), system.count_started()
        await sleep_until(until)
        figures = {"runs/s": (system.count_started() - started) * SECOND / (now() - began)}
    for role in ("node", "executor"):
        figures[f"memory of {role} (MB)"] = megabytes(system.pids[role][0])
    for row, table in TABLES.items():
        figures[row] = await system.ask(f"SELECT pg_total_relation_size('{table}')") / 1e6
    return figures | cpu


_FLAT = ("memory of node (MB)", "memory of executor (MB)", "live table (MB)")
SCENARIOS = [
    Solo(
        "soak",
        f"{{:,}} s at {HEAVY_RATE:,} runs a second, with retention running",
        SECONDS,
        soak,
        [
            Target("runs/s", "at least", 0.98 * HEAVY_RATE),
            *(Target(row, "at most", 1.1, THIRDS[1]) for row in _FLAT),
        ],
        columns=THIRDS[::-1],
        database="postgresql",
    )
]
