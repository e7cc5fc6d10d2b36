# mypy: allow-untyped-calls
"""Whether millions of waiting runs slow anything down. They are put in with SQL, on PostgreSQL."""

import uvloop

from bench.cpu import megabytes
from bench.databases import Database, Databases
from bench.failover.cluster import running_cluster
from bench.failover.faults import FAULTS
from bench.figures import Figures, lateness_figures, median_milliseconds
from bench.scenarios.burst import LIGHT_RATE, load
from bench.scenarios.scenario import DEFAULT_REPEAT, Options, show_progress
from bench.seeding import seed_waiting_runs
from bench.stamps import checked_lateness
from bench.systems.system import Conditions, Tuning
from bench.systems.tickwell import Tickwell
from bench.table import Table
from bench.targets import Target
from bench.work import InvalidTrial, Run, evenly_spaced, sleep_until
from bench.workbench import open_workbench
from tests.servers import DatabaseServer

WAITING = 10_000_000
TIMED_RUNS = 4 * LIGHT_RATE
CALLS = 300
FAILOVERS_A_TRIAL = 2
FULL, EMPTY = "with the backlog", "empty"
COMPARED = ("p99 (ms)", "submit, p50 (ms)", "cancel by key, p50 (ms)", "failover (s)")
MEMORY = "node's peak memory (MB)"


class Backlog:
    name = "backlog"

    def measure(self, databases: Databases, options: Options) -> Table:
        waiting, repeat = options.sized(WAITING), options.repeat or DEFAULT_REPEAT
        targets = [Target(row, "at most", 1.2, EMPTY) for row in COMPARED]
        table = Table(
            f"{self.name}: {waiting:,} waiting runs with keys, a tenth of them overdue in a paused "
            f"job; PostgreSQL; median of {repeat}",
            [FULL, EMPTY],
            targets=[*targets, Target(MEMORY, "at most", 250, every_sample=True)],
        )
        for column, count in ((EMPTY, 0), (FULL, waiting)):
            with databases.fresh("postgresql") as database:
                server = databases.server("postgresql")
                for figures in uvloop.run(_on_one_node(server, database, count, repeat, options)):
                    table.add_trial(column, figures)
                    show_progress(f"{self.name}, {column}", figures)
                with running_cluster(database.url, proxied=False) as cluster:
                    for seconds in FAULTS["leader-killed"].strike(
                        cluster, FAILOVERS_A_TRIAL * repeat
                    ):
                        table.add("failover (s)", column, seconds)
        return table


async def _on_one_node(
    server: DatabaseServer, database: Database, count: int, repeat: int, options: Options
) -> list[Figures]:
    conditions = Conditions(slack=2, profiler=options.profiler if count else None)
    with open_workbench() as workbench:
        system = Tickwell(workbench, database, Tuning.LATENESS, conditions)
        async with system.running():
            await _seed(system, server, count)
            trials = [await _trial(system) for _ in range(repeat)]
            if (left := await system.count_unfinished()) != count + 2:
                raise InvalidTrial(f"{left:,} runs wait, where {count + 2:,} should.")
            system.stop("executor", "node")  # So that the cluster that follows does not miss them.
    return trials


async def _seed(system: Tickwell, server: DatabaseServer, count: int) -> None:
    """Copies two real runs. The node starts afresh, so that it knows only what SQL says."""
    await system.client.pause("in_thread")
    arguments = Run(0, 0).arguments
    overdue = await system.client.submit("in_thread", arguments)
    later = await system.client.submit(system.job, arguments, delay="1d")
    system.stop("executor", "node")
    copies = {overdue.id: count // 10, later.id: count - count // 10}
    await seed_waiting_runs(server, system.database.url, copies)
    system.node.start()
    system.start_executors()
    await system.client.status()  # Connecting again is not part of any figure.
    system.blocking_client.status()


async def _trial(system: Tickwell) -> Figures:
    runs = evenly_spaced(range(TIMED_RUNS), system.after_submitting(TIMED_RUNS), LIGHT_RATE)
    await load(system, runs)
    client, keys = system.blocking_client, [f"order-{n * 7919}-new" for n in range(CALLS)]
    with system.metered() as cpu:
        await sleep_until(runs[-1].due)
        await system.wait_until_started(len(runs))
        submit = median_milliseconds(
            lambda key: client.submit(system.job, runs[0].arguments, delay="1h", key=key), keys
        )
        cancel = median_milliseconds(lambda key: client.cancel(system.job, key=key), keys)
    lateness = checked_lateness(runs, system.take_stamps())
    return {
        **lateness_figures(list(lateness.values())),
        "submit, p50 (ms)": submit,
        "cancel by key, p50 (ms)": cancel,
        MEMORY: megabytes(system.node.pid, peak=True),
        **cpu,
    }


SCENARIOS = [Backlog()]
