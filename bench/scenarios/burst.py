"""Many runs due at one instant, timed from then until the last result is committed."""

from bench.cpu import cpu_seconds
from bench.scenarios.scenario import Comparison, Figures, after_submitting
from bench.systems.system import System, Tuning
from bench.work import MILLISECOND, SECOND, InvalidTrial, all_at_once, now, sleep_until

RUNS = 100_000
RUN_UP = 200 * MILLISECOND  # CPU time counts from here, as work may begin before it is due.


async def burst(system: System, count: int) -> Figures:
    due = after_submitting(count)
    runs = all_at_once(count, due)
    await system.submit_many(runs)
    if now() > due - RUN_UP:
        raise InvalidTrial(f"{system.name} was still storing the runs when they fell due.")

    await sleep_until(due - RUN_UP)
    cpu_before = cpu_seconds(system.pids)
    seconds = (await system.wait_until_recorded(runs) - due) / SECOND
    cpu = {role: used - cpu_before[role] for role, used in cpu_seconds(system.pids).items()}

    lateness = await system.checked_lateness(runs)
    return {
        "runs/s": count / seconds,
        "first start (ms)": min(lateness) / MILLISECOND,
        "last start (s)": max(lateness) / SECOND,
        "all recorded (s)": seconds,
        **{f"CPU of {role} (s)": used for role, used in cpu.items()},
        **({"CPU in all (s)": sum(cpu.values())} if cpu else {}),
    }


SCENARIOS = [
    Comparison("burst", "due at once, everyone tuned", RUNS, Tuning.THROUGHPUT, burst),
    Comparison("burst-defaults", "due at once, everyone on defaults", RUNS, Tuning.DEFAULTS, burst),
    Comparison("burst-threads", "due at once, Tickwell's in threads", RUNS, Tuning.THREADS, burst),
]
