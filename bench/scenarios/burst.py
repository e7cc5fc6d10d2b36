"""Many runs due at one instant, timed from then until the last result is committed."""

import random
from collections.abc import Sequence
from functools import partial

from bench.figures import Figures, lateness_figures
from bench.scenarios.comparison import Comparison
from bench.systems import tickwell
from bench.systems.system import System, Tuning
from bench.targets import Target
from bench.work import MILLISECOND, SECOND, Overrun, Run, all_at_once, now, sleep_until

RUNS = 100_000
RUN_UP = 200 * MILLISECOND  # CPU time counts from here, as work may begin before it is due.
LIGHT_RATE = 200
LIGHT_SHARE = 100  # The light job goes on for as long as a burst at 20,000 runs a second would.


async def load(system: System, runs: Sequence[Run]) -> None:
    """Stores the runs, and returns shortly before the first is due."""
    await system.submit_many(runs)
    await system.after_loading()
    if now() > runs[0].due - RUN_UP:
        raise Overrun(f"{system.name} was still storing the runs when they fell due.")
    await sleep_until(runs[0].due - RUN_UP)


async def burst(system: System, count: int, *, shuffled: bool = False) -> Figures:
    """If `shuffled`, they fall due within a millisecond, and not in the order they were stored."""
    due, luck = system.after_submitting(count), random.Random(1)
    spread = MILLISECOND if shuffled else 1
    runs = [Run(n, due + luck.randrange(spread)) for n in range(count)]
    await load(system, runs)
    with system.metered() as cpu:
        recorded = await system.wait_until_recorded(runs)
    return _figures(await system.checked_lateness(runs), recorded - due) | cpu


async def cold_start(system: System, count: int) -> Figures:
    """The clock starts with the processes, so it takes in their imports too."""
    system.stop("executor")
    runs = all_at_once(count, now())
    await system.submit_many(runs)
    await system.after_loading()
    system.stop("node")
    launched = now()
    for programs in system.programs.values():
        for program in programs:
            program.launch()  # type: ignore[no-untyped-call]
    with system.metered() as cpu:
        recorded = await system.wait_until_recorded(runs)
    waits = [late + runs[0].due - launched for late in await system.checked_lateness(runs)]
    warm_rate = count * SECOND / (recorded - launched - min(waits))
    return _figures(waits, recorded - launched) | {"runs/s from the first start": warm_rate} | cpu


def _figures(lateness: Sequence[int], elapsed: int) -> Figures:
    return {
        "runs/s": len(lateness) * SECOND / elapsed,
        "first start (ms)": min(lateness) / MILLISECOND,
        "last start (s)": max(lateness) / SECOND,
        "all recorded (s)": elapsed / SECOND,
    }


async def beside_a_burst(system: System, count: int) -> Figures:
    """Only those of the light job's runs count that fell due while the burst was going on."""
    assert isinstance(system, tickwell.Tickwell)
    due = system.after_submitting(count)
    heavy = all_at_once(count, due)
    light = [
        Run(count + index, due + index * SECOND // LIGHT_RATE)
        for index in range(max(1, count // LIGHT_SHARE))
    ]
    await system.client.submit_many(tickwell.submissions("light", light))
    await load(system, heavy)
    with system.metered() as cpu:
        await system.wait_until_recorded(heavy + light)
    lateness = await system.checked_lateness(heavy + light)
    ended = due + max(lateness[:count])
    during = [late for run, late in zip(light, lateness[count:], strict=True) if run.due <= ended]
    return lateness_figures(during) | {"burst (runs/s)": count * SECOND / (ended - due)} | cpu


_rate = partial(Target, "runs/s", "at least")
_tuned = partial(Comparison, runs=RUNS, tuning=Tuning.THROUGHPUT, trial=burst, after_idling=True)
_variant = partial(_tuned, targets=[_rate(1, "PgQueuer")], peers=["PgQueuer"])

SCENARIOS = [
    _tuned(
        "burst", "due at once, everyone tuned", targets=[_rate(2, "PgQueuer"), _rate(1, "River")]
    ),
    _tuned(
        "burst-defaults",
        "due at once, everyone on defaults",
        tuning=Tuning.DEFAULTS,
        targets=[_rate(10, "PgQueuer")],
    ),
    _variant("burst-threads", "due at once, with `def` handlers", tuning=Tuning.THREADS),
    _variant("burst-shuffled", "due at once, in no order", trial=partial(burst, shuffled=True)),
    _variant("burst-sqlite", "due at once, on SQLite", own=[tickwell.TickwellOnSqlite]),
    _variant("burst-mariadb", "due at once, on MariaDB", own=[tickwell.TickwellOnMariaDB]),
    _variant(
        "cold-start", "overdue when the processes start", trial=cold_start, after_idling=False
    ),
    _tuned(
        "streams",
        f"due at once, over {tickwell.STREAMS} streams from {tickwell.STREAM_PROCESSES} processes",
        own=[tickwell.TickwellWithManyStreams, tickwell.Tickwell],
        peers=[],
        targets=[_rate(0.7, "Tickwell")],
    ),
    _tuned(
        "beside-burst",
        f"due at once, and the lateness of another job at {LIGHT_RATE} a second",
        trial=beside_a_burst,
        peers=[],
        targets=[Target("p99 (ms)", "at most", 50)],
        after_idling=False,
    ),
]
