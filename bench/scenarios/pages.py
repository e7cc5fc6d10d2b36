# mypy: allow-untyped-calls
"""Milliseconds for each page of the console, in a cluster with much of everything."""

import asyncio
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from typing import Any

from bench.databases import Databases
from bench.pages.fleet import BIG, BUSY, BUSY_JOBS, JOBS, SMALL, fleet
from bench.pages.seed import seed
from bench.pages.tour import tour
from bench.scenarios.scenario import Options
from bench.table import Table
from bench.targets import Target
from bench.work import InvalidTrial
from bench.workbench import Workbench, open_workbench
from tests.node.puppet import Puppet
from tests.servers import Postgres, free_port
from tests.waiting import wait_until

WAITING = 1_000_000
ENDED = 10_000_000
DEFAULT_REPEAT = 5
REST = 6.0  # Seconds between rounds: longer than a node uses its look at every job again.
SLOWEST = "the slowest page"
ROLES = {"administrator": {"*": "ROLE_ADMIN"}, "operator of a small app": {SMALL: "ROLE_OPERATOR"}}
# These speed up the seeding, and change nothing that is timed.
_SETTINGS = {"wal_level": "minimal", "max_wal_senders": 0, "max_wal_size": "4GB"}


class Pages:
    name = "pages"
    targets = (Target(SLOWEST, "at most", 200),)

    def measure(self, databases: Databases, options: Options) -> Table:
        jobs, waiting, ended = (max(200, round(n * options.scale)) for n in (JOBS, WAITING, ENDED))
        table = Table(
            f"{self.name}: milliseconds, with {jobs:,} jobs, {waiting:,} waiting and {ended:,} "
            "ended runs; PostgreSQL",
            list(ROLES),
            ratios=False,
            targets=self.targets,
        )
        with Postgres(durable=False, settings=_SETTINGS) as server, open_workbench() as workbench:
            url = server.create_database()
            fill(workbench, url, jobs, waiting, ended)
            with cluster(workbench, url, jobs) as (node, port):
                time_pages(table, node, port, options.repeat or DEFAULT_REPEAT)
        return table


def fill(workbench: Workbench, url: str, jobs: int, waiting: int, ended: int) -> None:
    began, node = time.monotonic(), workbench.processes.node(url)
    for app, definitions in fleet(jobs).items():
        edits = [{"job": name, "declared": each} for name, each in definitions.items()]
        node.api.ApplyJobs(app=app, edits=edits, timeout=300)
    node.api.PauseJob(app=BUSY, job=BUSY_JOBS[-1])
    node.stop()
    asyncio.run(seed(url, waiting=waiting, ended=ended))
    print(f"  Seeding took {time.monotonic() - began:.0f} s.", file=sys.stderr)


@contextmanager
def cluster(workbench: Workbench, url: str, jobs: int) -> Iterator[tuple[Any, int]]:
    """A node, and the port of its console. Three apps have an executor, and the others none."""
    port = free_port()
    node = workbench.processes.node(url, "--console", f"127.0.0.1:{port}")
    with ExitStack() as stack:
        for app, definitions in fleet(jobs).items():
            if app in (BIG, BUSY, SMALL):
                (executor := Puppet(app, definitions)).connect(node)
                stack.callback(executor.disconnect)
        yield node, port


def time_pages(table: Table, node: Any, port: int, repeat: int) -> None:
    visits = [
        (who, _sign_in(node, roles), tour(node.api, admin="*" in roles))
        for who, roles in ROLES.items()
    ]
    wait_until(lambda: _answers(port), 60, what="the console")
    for number in range(repeat + 1):
        time.sleep(REST * bool(number))
        taken = {
            (title, who): _time_page(port, path, session)
            for who, session, paths in visits
            for title, path in paths.items()
        }
        if number == 0:
            table.notes.append(
                f"The first round, in which the node reads its jobs and the console compiles its "
                f"templates, is left out. Its slowest page took {max(taken.values()):,.0f} ms."
            )
            continue
        for (title, who), milliseconds in taken.items():
            table.add(title, who, milliseconds)
        table.add(SLOWEST, table.columns[0], max(taken.values()))


def _sign_in(node: Any, roles: dict[str, str]) -> str:
    name = f"user-{time.time_ns()}"
    node.api.CreateUser(name=name, roles=roles)
    link = node.api.CreateLink(name=name, kind="LINK_KIND_SIGN_IN").link
    return str(node.api.RedeemLink(secret=link.secret).session.secret)


def _answers(port: int) -> bool:
    try:
        return bool(_time_page(port, "/sign-in", ""))
    except OSError:
        return False


def _time_page(port: int, path: str, session: str) -> float:
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        began = time.perf_counter()
        while True:
            connection.request("GET", path, headers={"Cookie": f"tickwell_session={session}"})
            (response := connection.getresponse()).read()
            if response.status == 200:
                return (time.perf_counter() - began) * 1000
            if "sign-in" in (location := response.getheader("Location", "sign-in")):
                raise InvalidTrial(f"{path} answered with the status {response.status}")
            path = location


SCENARIOS = [Pages()]
