# mypy: allow-untyped-calls
"""What Tickwell costs when there is nothing to do, and how soon its commands are ready."""

import asyncio
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path
from time import perf_counter, sleep

from bench.figures import Figures
from bench.scenarios.scenario import Solo, Stage
from bench.systems.tickwell import TickwellWithConsole
from bench.targets import Target
from bench.workbench import open_workbench
from tests.harness import environment
from tests.servers import free_port

SECONDS = 5
SETTLING_SECONDS = 2
PATIENCE_SECONDS = 60
TICKWELL = str(Path(sys.executable).with_name("tickwell"))

IDLE = "node, console and executor (% of a core)"
HELP = "`tickwell --help` (s)"
DEV = "`tickwell dev` ready (s)"


async def idle(stage: Stage) -> AsyncIterator[tuple[str, Figures]]:
    async with stage.tickwell(TickwellWithConsole) as system:
        await asyncio.sleep(SETTLING_SECONDS)
        shares = []
        for _ in range(stage.repeat):
            with system.metered() as cpu:
                await asyncio.sleep(stage.size)
            share = {role: cpu[f"CPU of {role} (s)"] * 100 / stage.size for role in system.programs}
            shares.append({IDLE: sum(share.values()), **cpu})
    for figures in shares:
        yield system.name, {HELP: _seconds_to_help(), DEV: _seconds_to_be_ready(), **figures}


def _seconds_to_help() -> float:
    began = perf_counter()
    subprocess.run([TICKWELL, "--help"], env=environment(), check=True, stdout=subprocess.DEVNULL)
    return perf_counter() - began


def _seconds_to_be_ready() -> float:
    """In an empty directory, so it makes its database first."""
    variables = environment(TICKWELL_CONSOLE=f"127.0.0.1:{free_port()}")
    command = [TICKWELL, "dev", f"--listen=127.0.0.1:{free_port()}"]
    with tempfile.TemporaryDirectory() as directory, open_workbench() as workbench:
        began = perf_counter()
        dev = workbench.processes.run(command, env=variables, cwd=directory)
        while "is ready" not in dev.output:
            assert dev.running and perf_counter() < began + PATIENCE_SECONDS, "It did not start."
            sleep(0.005)
        seconds = perf_counter() - began
        dev.stop()
    return seconds


SCENARIOS = [
    Solo(
        "idle",
        "a node, its console and an executor for {} s at a time, and the start of commands",
        SECONDS,
        idle,
        [Target(IDLE, "at most", 1), Target(HELP, "at most", 0.2), Target(DEV, "at most", 2)],
    )
]
