"""The benchmark's command line, and its lists of systems and scenarios."""

import os
import sys
import time
from pathlib import Path
from typing import Any

import click

from bench.databases import TITLES, Databases
from bench.failover.faults import FAULTS
from bench.machine import describe_machine
from bench.profiler import Profiler
from bench.results import CACHE, RESULTS, TRIAL_RESULTS, Results
from bench.scenarios import (
    backlog,
    burst,
    cron,
    failover,
    idle,
    importing,
    lateness,
    pages,
    soak,
    submit,
    wide,
)
from bench.scenarios.scenario import Options, Scenario
from bench.systems.apscheduler import APScheduler
from bench.systems.celery import Celery
from bench.systems.pgqueuer import PgQueuer, PollingPgQueuer
from bench.systems.river import River
from bench.systems.system import System
from bench.systems.tickwell import Tickwell
from bench.work import InvalidTrial
from tests.servers import MissingServer
from tickwell import TickwellError

SYSTEMS: list[type[System]] = [Tickwell, PgQueuer, PollingPgQueuer, River, Celery, APScheduler]
SCENARIOS: dict[str, Scenario] = {
    scenario.name: scenario
    for module in (
        burst,
        lateness,
        cron,
        submit,
        backlog,
        idle,
        soak,
        pages,
        failover,
        wide,
        importing,
    )
    for scenario in module.SCENARIOS
}
GROUPS = {
    "targets": [
        each.name
        for module in (burst, lateness, cron, submit, backlog, idle)
        for each in module.SCENARIOS
    ],
    "wide": [each.name for each in wide.SCENARIOS],
    "all": list(SCENARIOS),
}
COUNT = click.IntRange(min=1)


def _family(system: type[System]) -> str:
    return system.name.partition(",")[0]


@click.command(
    epilog=f"Groups: {', '.join(GROUPS)}.\n\n\b\nScenarios:\n  " + "\n  ".join(SCENARIOS)
)
@click.argument(
    "names", metavar="[SCENARIO]...", nargs=-1, type=click.Choice([*GROUPS, *SCENARIOS])
)
@click.option("--repeat", type=COUNT, metavar="N", help="Trials of each: 3, or 10 of a fault.")
@click.option(
    "--database",
    type=click.Choice(list(TITLES)),
    help="Tickwell's. By default PostgreSQL, and for failover MariaDB as well.",
)
@click.option("--runs", type=COUNT, metavar="N", help="Runs in a trial, instead of its full size.")
@click.option(
    "--scale",
    type=click.FloatRange(min=0, min_open=True),
    default=1.0,
    metavar="FACTOR",
    help="Multiply every size by this, such as 0.1 for a quick look.",
)
@click.option(
    "--fault",
    "faults",
    type=click.Choice(list(FAULTS)),
    multiple=True,
    help="Only this fault of failover. May be repeated.",
)
@click.option(
    "--peer",
    "peers",
    type=click.Choice(list(dict.fromkeys(map(_family, SYSTEMS[1:]))), case_sensitive=False),
    multiple=True,
    help="Only this peer. May be repeated.",
)
@click.option(
    "--profile",
    type=click.Choice(["node", "executor", "client"]),
    help="Show where this process of Tickwell's spends its time.",
)
@click.option("--no-peers", is_flag=True, help="Measure only Tickwell.")
@click.option(
    "--json",
    "json_file",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    help=f"Add the samples to this file.  [default: {CACHE.name}/{RESULTS.name}]",
)
def main(
    names: tuple[str, ...],
    peers: tuple[str, ...],
    no_peers: bool,
    profile: str | None,
    json_file: Path | None,
    **choices: Any,
) -> None:
    """Measure Tickwell and its peers, on throwaway servers. By default, the group `targets`.

    A cell is the median of the trials, with the least and the greatest. A ratio is the first
    column's median over the other's. A scenario fails if a run is lost, repeated or started early.
    """
    os.environ["REAL_STARTS"] = "1"  # The tests' quick starts would flatter times and memory.
    CACHE.mkdir(exist_ok=True)
    chosen = [peer for peer in SYSTEMS[1:] if not peers or _family(peer) in peers]
    profiler = Profiler(profile, CACHE) if profile else None
    options = Options([Tickwell, *([] if no_peers else chosen)], profiler=profiler, **choices)
    scenarios = _choose(names, options)
    machine = describe_machine(options.systems)
    in_full = options.scale == 1 and not options.runs and not profile
    results = Results(json_file or (RESULTS if in_full else TRIAL_RESULTS))
    results.save({})  # A wrong path is better found now than after the first scenario.
    for label, description in machine.items():
        click.echo(f"{label:<10}{description}")
    failed = False
    with Databases() as databases:
        for scenario in scenarios:
            click.echo()
            began = time.monotonic()
            try:
                table = scenario.measure(databases, options)
            except (InvalidTrial, MissingServer, TickwellError) as error:
                process_output = getattr(error, "__notes__", [])
                click.echo("\n".join([*process_output, f"{scenario.name}: {error}"]), err=True)
                result: dict[str, object] = {"error": str(error)}
                failed = True
            else:
                click.echo(f"{table.as_text()}\nIt took {time.monotonic() - began:.0f} s.")
                result = table.as_json()
            results.save({scenario.name: {**result, "in_full": in_full, "machine": machine}})
            if profiler:
                click.echo(profiler.report(scenario.name))
    click.echo(f"\nEvery sample is in {results.path}")
    sys.exit(1 if failed else 0)


def _choose(names: tuple[str, ...], options: Options) -> list[Scenario]:
    names = names or ("failover" if options.faults else "targets",)
    chosen = dict.fromkeys(each for name in names for each in GROUPS.get(name, [name]))
    if options.database == "sqlite":
        if "failover" in names:
            raise click.UsageError("A cluster cannot share SQLite. Give failover another database.")
        chosen.pop("failover", None)
    return [SCENARIOS[name] for name in chosen]


if __name__ == "__main__":
    main(prog_name="python -m bench")
