"""The benchmark's command line, and its lists of systems and scenarios."""

import json
import sys
from pathlib import Path
from typing import Any

import click

from bench.databases import TITLES, Databases
from bench.failover.faults import FAULTS
from bench.machine import describe_machine
from bench.scenarios import burst, failover, lateness, submit
from bench.scenarios.scenario import Options, Scenario
from bench.systems.pgqueuer import PgQueuer, PollingPgQueuer
from bench.systems.system import System
from bench.systems.tickwell import Tickwell
from bench.work import InvalidTrial
from tests.servers import MissingServer

SYSTEMS: list[type[System]] = [Tickwell, PgQueuer, PollingPgQueuer]
SCENARIOS: dict[str, Scenario] = {
    scenario.name: scenario
    for module in (burst, lateness, submit, failover)
    for scenario in module.SCENARIOS
}
COUNT = click.IntRange(min=1)


@click.command(epilog="\b\nScenarios:\n  " + "\n  ".join(SCENARIOS))
@click.argument("names", metavar="[SCENARIO]...", nargs=-1, type=click.Choice(list(SCENARIOS)))
@click.option("--repeat", type=COUNT, metavar="N", help="Trials of each: 3, or 10 of a fault.")
@click.option(
    "--database",
    type=click.Choice(list(TITLES)),
    help="Tickwell's. By default PostgreSQL, and for failover MariaDB as well.",
)
@click.option("--runs", type=COUNT, metavar="N", help="Runs in a trial, instead of its full size.")
@click.option(
    "--fault",
    "faults",
    type=click.Choice(list(FAULTS)),
    multiple=True,
    help="Only this fault of failover. May be repeated.",
)
@click.option("--no-peers", is_flag=True, help="Measure only Tickwell.")
@click.option(
    "--json",
    "json_file",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    help="Also write every sample to this file.",
)
def main(names: tuple[str, ...], no_peers: bool, json_file: Path | None, **choices: Any) -> None:
    """Measure Tickwell and its peers, on throwaway servers. With no SCENARIO, run them all.

    A cell is the median of the trials, with the least and the greatest. A ratio is Tickwell's
    median over the peer's. A scenario fails if a run is lost, repeated or started early.
    """
    options = Options(SYSTEMS[:1] if no_peers else SYSTEMS, **choices)
    scenarios = _choose(names, options)
    machine = describe_machine(system.distribution for system in options.systems)
    results: dict[str, object] = {}
    failed = False

    def save() -> None:
        if json_file:
            try:
                json_file.write_text(json.dumps({"machine": machine, **results}, indent=2) + "\n")
            except OSError as error:
                raise click.FileError(str(json_file), error.strerror) from None

    save()  # A wrong path is better found now than after the first scenario.
    for label, description in machine.items():
        click.echo(f"{label:<10}{description}")
    with Databases() as databases:
        for scenario in scenarios:
            click.echo()
            try:
                table = scenario.measure(databases, options)
            except (InvalidTrial, MissingServer) as error:
                process_output = getattr(error, "__notes__", [])
                click.echo("\n".join([*process_output, f"{scenario.name}: {error}"]), err=True)
                results[scenario.name], failed = {"error": str(error)}, True
            else:
                click.echo(table.as_text())
                results[scenario.name] = table.as_json()
            save()
    sys.exit(1 if failed else 0)


def _choose(names: tuple[str, ...], options: Options) -> list[Scenario]:
    if options.faults and not names:
        names = ("failover",)
    if options.database == "sqlite":
        if "failover" in names:
            raise click.UsageError("A cluster cannot share SQLite. Give failover another database.")
        names = names or tuple(name for name in SCENARIOS if name != "failover")
    return [SCENARIOS[name] for name in dict.fromkeys(names or SCENARIOS)]


if __name__ == "__main__":
    main(prog_name="python -m bench")
