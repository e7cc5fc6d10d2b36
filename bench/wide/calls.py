"""One call through each interface, beside a usual number of runs and beside ten times as many."""

import json
import subprocess
from collections.abc import AsyncIterator, Callable

from bench.figures import Figures, median_milliseconds
from bench.scenarios.scenario import Stage
from bench.systems.tickwell import APP, Tickwell, TickwellWithConsole
from bench.work import PADDING, SECOND, all_at_once, now
from tests.harness import TICKWELL, environment

PAGE = 100
ARGUMENTS = {"number": 0, "padding": PADDING}
CALLS = {"SDK": 50, "HTTP": 50, "CLI": 3}  # Of each kind, in a trial.

Calls = dict[str, Callable[[int], object]]  # Each is given the id of an ended run.


def _through_sdk(system: Tickwell) -> Calls:
    client = system.blocking_client
    return {
        "submit": lambda _: client.submit(system.job, ARGUMENTS, delay="1h"),
        "list": lambda _: client.runs_page(limit=PAGE, job=system.job),
        "get": client.get,
    }


def _through_http(system: TickwellWithConsole) -> Calls:
    submission = {"job": system.job, "arguments": ARGUMENTS, "delay": "1h"}
    page = {"filter": {"app": APP, "job": system.job}, "limit": PAGE}
    return {
        "submit": lambda _: system.post("Submit", {"app": APP, "submissions": [submission]}),
        "list": lambda _: system.post("ListRuns", page),
        "get": lambda run_id: system.post("GetRun", {"run": {"id": run_id}}),
    }


def _through_cli(system: Tickwell) -> Calls:
    variables = environment(TICKWELL_URL=system.node.address, TICKWELL_TOKEN=system.token)  # type: ignore[no-untyped-call]
    job = f"{APP}/{system.job}"

    def run(*words: str) -> None:
        subprocess.run([*TICKWELL, *words], env=variables, check=True, capture_output=True)

    return {
        "submit": lambda _: run("submit", job, json.dumps(ARGUMENTS), "--delay=1h"),
        "list": lambda _: run("runs", f"--job={job}", f"--limit={PAGE}"),
        "get": lambda run_id: run("runs", "show", str(run_id)),
    }


INTERFACES = {"SDK": _through_sdk, "HTTP": _through_http, "CLI": _through_cli}
ROWS = [f"{name} {call}, CPU (ms)" for name in INTERFACES for call in ("submit", "list", "get")]


async def calls(stage: Stage, sizes: dict[str, int]) -> AsyncIterator[tuple[str, Figures]]:
    async with stage.tickwell(TickwellWithConsole) as system:
        stored = 0
        for column, size in sizes.items():
            run_id = await _add_runs(system, size - stored)
            stored = size
            for _ in range(stage.repeat):
                yield column, _time_each(system, run_id)


def _time_each(system: TickwellWithConsole, run_id: int) -> Figures:
    figures = {}
    for name, interface in INTERFACES.items():
        for kind, call in interface(system).items():
            call(run_id)  # The first also prepares statements.
            with system.metered() as cpu:
                figures[f"{name} {kind} (ms)"] = median_milliseconds(call, [run_id] * CALLS[name])
            figures[f"{name} {kind}, CPU (ms)"] = cpu["CPU in all (s)"] * 1000 / CALLS[name]
    return figures


async def _add_runs(system: Tickwell, count: int) -> int:
    """Half of them wait, and half have ended. Gives the id of one that has ended."""
    await system.submit_many(all_at_once(count // 2, now() + 3600 * SECOND))
    await system.submit_many(all_at_once(count - count // 2, now()))
    last = await system.client.submit(system.job, ARGUMENTS)
    return (await system.client.wait(last, timeout=120)).id
