# mypy: allow-untyped-calls
"""How long `tickwell import xxl-job` takes, from the start of its process to its end."""

import json
import resource
import subprocess
import time
from collections.abc import AsyncIterator

from bench.cpu import cpu_seconds
from bench.figures import Figures
from bench.scenarios.scenario import Solo, Stage
from bench.systems.tickwell import Tickwell, TickwellWithoutExecutors
from bench.targets import Target
from bench.work import InvalidTrial
from tests.harness import TICKWELL, Node
from tests.importing.xxl_database import create, many_jobs

IMPORT = "import (s)"


async def _trials(stage: Stage) -> AsyncIterator[tuple[str, Figures]]:
    source = create(stage.databases.server("mariadb"), **many_jobs(stage.size))
    for _ in range(stage.repeat):
        async with stage.tickwell(TickwellWithoutExecutors) as system:
            figures = _timed(system.node, source, stage.size, "created")
            again = _timed(system.node, source, stage.size, "unchanged")
        yield Tickwell.name, figures | {"importing again (s)": again[IMPORT]}


def _timed(node: Node, source: str, jobs: int, outcome: str) -> Figures:
    def read() -> Figures:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return {
            IMPORT: time.monotonic(),
            "CPU of the command (s)": children.ru_utime + children.ru_stime,
            "CPU of the node (s)": cpu_seconds({"node": [node.pid]}).get("node", 0),
        }

    command = [
        *TICKWELL,
        "import",
        "xxl-job",
        "--from",
        source,
        "--zone",
        "Asia/Shanghai",
        "--json",
    ]
    before = read()
    ran = subprocess.run(command, env=node.client_env, capture_output=True, text=True)
    after = read()
    if (
        ran.returncode
        or [job["outcome"] for job in json.loads(ran.stdout)["jobs"]] != [outcome] * jobs
    ):
        raise InvalidTrial(f"Not every job was {outcome}. {ran.stderr}")
    return {row: after[row] - before[row] for row in after}


SCENARIOS = [
    Solo(
        "import",
        "{:,} XXL-JOB jobs from MariaDB, in 50 groups, with scripts, children and alarm addresses",
        10_000,
        _trials,
        [Target(IMPORT, "at most", 10)],
    )
]
