"""The cost of a unit of work at two sizes. It should be no higher at the larger."""

from collections.abc import AsyncIterator
from functools import partial

from bench.figures import Figures
from bench.scenarios.scenario import Solo, Stage
from bench.stamps import checked_lateness
from bench.systems.tickwell import Tickwell
from bench.targets import Target
from bench.wide import calls
from bench.wide.setups import Wide
from bench.wide.workloads import WORKLOADS, Workload
from bench.work import SECOND, all_at_once, now

USUAL, LARGE = "usual", "ten times"
COLUMNS = (LARGE, USUAL)
MOST_GROWTH = 1.5
STORED_RUNS = 20_000


def _sizes(stage: Stage) -> dict[str, int]:
    return {USUAL: stage.size, LARGE: 10 * stage.size}


async def _trials(workload: Workload, stage: Stage) -> AsyncIterator[tuple[str, Figures]]:
    async with stage.tickwell(workload.setup) as system:
        await _trial(workload, system, stage.size)  # Warms up pools and caches.
        for column, size in _sizes(stage).items():
            for _ in range(stage.repeat):
                yield column, await _trial(workload, system, size)


async def _trial(workload: Workload, system: Tickwell, size: int) -> Figures:
    """From the first submission until the last result is committed."""
    with system.metered() as cpu:
        began = now()
        runs = all_at_once(await workload.work(system, size), began)
        elapsed = await system.wait_until_recorded(runs) - began
    checked_lateness(runs, system.take_stamps())
    each = {row.replace("(s)", "(µs each)"): used * SECOND / size for row, used in cpu.items()}
    return {"time (µs each)": elapsed / size, **each}


SCENARIOS = [
    *(
        Solo(
            f"wide-{workload.name}",
            f"{{:,}} {workload.units}",
            workload.usual_size,
            partial(_trials, workload),
            [Target("CPU in all (µs each)", "at most", MOST_GROWTH, USUAL)],
            COLUMNS,
            database="postgresql" if workload.setup is not Wide else None,
        )
        for workload in WORKLOADS
    ),
    Solo(
        "wide-calls",
        "single calls beside {:,} runs",
        STORED_RUNS,
        lambda stage: calls.calls(stage, _sizes(stage)),
        [Target(row, "at most", MOST_GROWTH, USUAL) for row in calls.ROWS],
        COLUMNS,
    ),
]
