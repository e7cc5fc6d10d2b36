"""Seconds from a fault in a cluster until handlers start again."""

from bench.databases import SERVERS, TITLES, Databases
from bench.failover.cluster import running_cluster
from bench.failover.faults import FAULTS
from bench.failover.load import RATE
from bench.scenarios.scenario import Options, show_progress
from bench.table import Table

DEFAULT_REPEAT = 10


class Failover:
    name = "failover"

    def measure(self, databases: Databases, options: Options) -> Table:
        repeat = options.repeat or DEFAULT_REPEAT
        kinds = [options.database] if options.database else list(SERVERS)
        faults = [FAULTS[name] for name in dict.fromkeys(options.faults or FAULTS)]
        table = Table(
            f"{self.name}: seconds from the fault to the next start, at {RATE} runs a second; "
            f"median (best to worst) of {repeat}",
            [TITLES[kind] for kind in kinds],
            ratios=False,
            rows={fault.title: {} for fault in faults},
        )
        for kind in kinds:
            for proxied in sorted({fault.proxied for fault in faults}):
                with (
                    databases.fresh(kind) as database,
                    running_cluster(database.url, proxied=proxied) as cluster,
                ):
                    for fault in (each for each in faults if each.proxied == proxied):
                        for seconds in fault.strike(cluster, repeat):
                            table.add(fault.title, TITLES[kind], seconds)
                            show_progress(f"{self.name}, {TITLES[kind]}", {fault.title: seconds})
        return table


SCENARIOS = [Failover()]
