"""What a scenario is given, and the usual kind: the same trial for each system in turn."""

import asyncio
import math
import sys
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import uvloop

from bench.databases import TITLES, Databases
from bench.systems.system import System, Tuning
from bench.table import Table, figure
from bench.work import SECOND, now
from bench.workbench import open_workbench

DEFAULT_REPEAT = 3
DEFAULT_DATABASE = "postgresql"
SLOWEST_SUBMISSION = 10_000  # Runs a second.

Figures = dict[str, float]


@dataclass(frozen=True)
class Options:
    """None leaves the choice to each scenario."""

    systems: Sequence[type[System]]  # Tickwell first.
    repeat: int | None = None
    database: str | None = None
    runs: int | None = None
    faults: Sequence[str] = ()
    idle_seconds: float = 3.0  # Long enough for plans to be cached on empty tables.


class Scenario(Protocol):
    @property
    def name(self) -> str: ...

    def measure(self, databases: Databases, options: Options) -> Table: ...


@dataclass(frozen=True)
class Comparison:
    name: str
    work: str  # Follows the number of runs in the table's title.
    runs: int
    tuning: Tuning
    trial: Callable[[System, int], Awaitable[Figures]]

    def measure(self, databases: Databases, options: Options) -> Table:
        runs = options.runs or self.runs
        repeat = options.repeat or DEFAULT_REPEAT
        kinds = {
            system: system.database_kind or options.database or DEFAULT_DATABASE
            for system in options.systems
            if self.tuning in system.tunings
        }
        stores = " against ".join(TITLES[kind] for kind in dict.fromkeys(kinds.values()))
        table = Table(
            f"{self.name}: {runs:,} runs {self.work}; {stores}; median of {repeat}",
            [system.name for system in kinds],
        )
        for _ in range(repeat):  # The systems take turns, so a slow spell falls on them all.
            for system, kind in kinds.items():
                with databases.fresh(kind) as database, open_workbench() as workbench:
                    entrant = system(workbench, database, self.tuning)
                    figures = uvloop.run(self._try(entrant, runs, options.idle_seconds))
                for row, value in figures.items():
                    table.add(row, system.name, value)
                show_progress(f"{self.name}, {system.name}", figures)
        return table

    async def _try(self, system: System, runs: int, idle_seconds: float) -> Figures:
        async with system.running():
            await asyncio.sleep(idle_seconds)
            return await self.trial(system, runs)


def after_submitting(count: int) -> int:
    """A time by which any system will have stored that many runs, and come to rest."""
    return now() + 2 * SECOND + count * SECOND // SLOWEST_SUBMISSION


def percentile(values: Sequence[float], percent: float) -> float:
    """By nearest rank, so it is always a value that was seen."""
    return sorted(values)[math.ceil(len(values) * percent / 100) - 1]


def show_progress(what: str, figures: Figures) -> None:
    shown = "; ".join(f"{row} {figure(value)}" for row, value in figures.items())
    print(f"  {what}: {shown}", file=sys.stderr)
