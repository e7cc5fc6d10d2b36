"""What a scenario is given, and the kind in which Tickwell is measured by itself."""

import sys
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Protocol

import uvloop

from bench.databases import TITLES, Databases
from bench.figures import Figures, figure
from bench.profiler import Profiler
from bench.systems.system import Conditions, System, Tuning
from bench.systems.tickwell import Tickwell
from bench.table import Table
from bench.targets import Target
from bench.workbench import open_workbench

DEFAULT_REPEAT = 3
DEFAULT_DATABASE = "postgresql"


@dataclass(frozen=True)
class Options:
    """None leaves the choice to each scenario."""

    systems: Sequence[type[System]]  # Tickwell first.
    repeat: int | None = None
    database: str | None = None
    runs: int | None = None
    scale: float = 1.0
    faults: Sequence[str] = ()
    profiler: Profiler | None = None
    idle_seconds: float = 3.0  # Long enough for plans to be cached on empty tables.

    def sized(self, full_size: int) -> int:
        return self.runs or max(1, round(full_size * self.scale))


class Scenario(Protocol):
    @property
    def name(self) -> str: ...

    def measure(self, databases: Databases, options: Options) -> Table: ...


@dataclass(frozen=True)
class Stage:
    """What the trials of a `Solo` have to work with."""

    databases: Databases
    options: Options
    size: int
    repeat: int
    database_kind: str

    @asynccontextmanager
    async def tickwell[Kind: Tickwell](self, kind: type[Kind]) -> AsyncIterator[Kind]:
        conditions = Conditions(self.options.scale, profiler=self.options.profiler)
        with self.databases.fresh(self.database_kind) as database, open_workbench() as workbench:
            system = kind(workbench, database, Tuning.THROUGHPUT, conditions)
            async with system.running():
                yield system


@dataclass(frozen=True)
class Solo:
    """Its trials share one set-up, and each yields the name of a column and its figures."""

    name: str
    work: str  # A format, which is given the size.
    size: int
    trials: Callable[[Stage], AsyncIterator[tuple[str, Figures]]]
    targets: Sequence[Target] = ()
    columns: Sequence[str] = (Tickwell.name,)
    database: str | None = None  # If it works on one kind only.

    def measure(self, databases: Databases, options: Options) -> Table:
        kind = self.database or options.database or DEFAULT_DATABASE
        repeat = options.repeat or DEFAULT_REPEAT
        stage = Stage(databases, options, options.sized(self.size), repeat, kind)
        title = f"{self.name}: {self.work.format(stage.size)}; {TITLES[kind]}"
        table = Table(title, list(self.columns), targets=self.targets)

        async def fill() -> None:
            async for column, figures in self.trials(stage):
                table.add_trial(column, figures)
                show_progress(f"{self.name}, {column}", figures)

        uvloop.run(fill())
        return table


def show_progress(what: str, figures: Figures) -> None:
    shown = "; ".join(f"{row} {figure(value)}" for row, value in figures.items())
    print(f"  {what}: {shown}", file=sys.stderr)
