"""The usual kind of scenario: the same trial for each system in turn, each on a fresh database."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial

import uvloop

from bench.databases import STORES, Databases
from bench.figures import Figures
from bench.scenarios.scenario import DEFAULT_DATABASE, DEFAULT_REPEAT, Options, show_progress
from bench.systems.system import Conditions, System, Tuning
from bench.systems.tickwell import Tickwell
from bench.table import Table
from bench.targets import Target
from bench.work import InvalidTrial, Overrun
from bench.workbench import open_workbench
from tests.servers import MissingServer

SLACKS = (1, 2, 5, 15)
LONG_TRIAL_SECONDS = 40  # A peer's trial that takes longer is not repeated.


@dataclass(frozen=True)
class Comparison:
    name: str
    work: str  # Follows the number of runs in the table's title.
    runs: int
    tuning: Tuning
    trial: Callable[[System, int], Awaitable[Figures]]
    targets: Sequence[Target] = ()
    own: Sequence[type[Tickwell]] = (Tickwell,)
    peers: Collection[str] | None = None  # By name. None is all of them.
    after_idling: bool = False  # Which only does harm, so the peers are spared it.

    def measure(self, databases: Databases, options: Options) -> Table:
        runs = options.sized(self.runs)
        repeat = options.repeat or DEFAULT_REPEAT
        peers, notes = self._peers(options)
        kinds = {
            system: system.database_kind or options.database or DEFAULT_DATABASE
            for system in (*self.own, *peers)
        }
        stores = ", ".join(STORES[kind] for kind in dict.fromkeys(kinds.values()))
        title = f"{self.name}: {runs:,} runs {self.work}; {stores}; median of {repeat}"
        table = Table(title, [system.name for system in kinds], targets=self.targets, notes=notes)
        counts = {
            system: min(runs, options.sized(system.most_runs.get(self.tuning, self.runs)))
            for system in kinds
        }
        notes += [f"{each.name} had {n:,} runs." for each, n in counts.items() if n < runs]
        slacks = {system: list(SLACKS) for system in kinds}
        for turn in range(repeat):  # The systems take turns, so a slow spell falls on them all.
            for system, kind in list(kinds.items()):
                trial = partial(self._try, databases, options, system, kind, counts[system])
                try:
                    if databases.is_cold(kind):  # Or whoever goes first would pay for that.
                        trial(slacks[system])
                    began = time.monotonic()
                    figures = trial(slacks[system])
                except InvalidTrial as error:
                    if system in self.own:
                        raise
                    notes.append(f"A trial of {system.name} does not count. {error}")
                    continue
                show_progress(f"{self.name}, {system.name}", figures)
                table.add_trial(system.name, figures)
                is_long = time.monotonic() - began > LONG_TRIAL_SECONDS
                if is_long and system not in self.own and turn + 1 < repeat:
                    notes.append(f"{system.name} takes long, and had {turn + 1} of the trials.")
                    del kinds[system]
        return table

    def _peers(self, options: Options) -> tuple[list[type[System]], list[str]]:
        """Those that take part, and why any other that should does not."""
        peers, notes = [], []
        for peer in options.systems[1:]:
            if self.tuning in peer.tunings and (self.peers is None or peer.name in self.peers):
                try:
                    peer.check_installed()
                    peers.append(peer)
                except MissingServer as error:
                    notes.append(f"{peer.name} was left out. {error}")
        return peers, notes

    def _tuning_of(self, system: type[System]) -> Tuning:
        is_peer = system not in self.own
        return Tuning.THROUGHPUT if is_peer and self.tuning is Tuning.THREADS else self.tuning

    def _try(
        self,
        databases: Databases,
        options: Options,
        system: type[System],
        kind: str,
        count: int,
        slacks: list[int],
    ) -> Figures:
        """Allows little time for submitting at first, and drops each slack that is too small."""
        is_own = system in self.own
        idles = is_own and self.after_idling and kind == "postgresql"

        async def trial(entrant: System) -> Figures:
            async with entrant.running():
                await asyncio.sleep(options.idle_seconds if idles else 0)
                return await self.trial(entrant, count)

        while True:
            conditions = Conditions(options.scale, slacks[0], options.profiler if is_own else None)
            try:
                with databases.fresh(kind) as database, open_workbench() as workbench:
                    entrant = system(workbench, database, self._tuning_of(system), conditions)
                    return uvloop.run(trial(entrant))
            except Overrun:
                if len(slacks) == 1:
                    raise
                del slacks[0]
