"""Ways to watch runs through the plain API, and to drive `shop.py` in processes of its own."""

import os
import sys
from pathlib import Path

from tests.waiting import wait_until
from tickwell import Client
from tickwell.v1 import types_pb2 as types


def ended(node, run):
    """Waits for the run to end, and gives it as the node has it."""
    found = node.api.WaitRun(run={"id": run.id}, timeout_us=25_000_000).run
    assert found.ended_at_us, f"The run has not ended:\n{found}"
    return found


def stored(node, run):
    return node.api.GetRun(run={"id": run.id}).run


def state(run):
    return types.RunState.Name(run.state).removeprefix("RUN_STATE_").lower()


def outcomes(run):
    return [types.Outcome.Name(a.outcome).removeprefix("OUTCOME_").lower() for a in run.attempts]


def log_of(node, run):
    text, cursor = "", ""
    while (page := node.api.ReadLog(run={"id": run.id}, cursor=cursor)).chunks:
        text += "".join(chunk.text for chunk in page.chunks)
        cursor = page.next_cursor
    return text


def kill(node, run):
    node.api.CancelRun(run={"id": run.id}, kill=True)


def pids_in_log(node, run):
    """Waits for the log's first line, which lists processes."""
    wait_until(lambda: "\n" in log_of(node, run), 60)
    return [int(each) for each in log_of(node, run).splitlines()[0].split()]


def is_alive(pid):
    """A zombie is not, and stays one where process 1 reaps no orphans."""
    try:
        os.kill(pid, 0)
        return sys.platform != "linux" or ") Z " not in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return False


class Shop:
    """Its handlers write what they do to a journal, and wait for a file before they finish."""

    def __init__(self, processes, name, folder):
        self.processes, self.name, self.folder = processes, name, folder
        self.env = {"SHOP_NAME": name, "SHOP_FOLDER": str(folder)}

    def executor(self, node, *flags, wait=True, **env):
        return self.python(node, "-m", "tickwell", "tests.executor.shop", *flags, wait=wait, **env)

    def service(self, node, code, wait=True):
        """A program of the user's own, with the shop's app at hand."""
        prelude = "import asyncio, signal, sys, time\nfrom tests.executor.shop import *\n"
        return self.python(node, "-c", prelude + code, wait=wait)

    def python(self, node, *arguments, wait, **env):
        program = self.processes.run(
            [sys.executable, *arguments], env={**node.client_env, **self.env, **env}
        )
        if wait:
            wait_until(lambda: "connected" in program.output or not program.running)
            assert program.running, program.output
        return program

    def submit(self, node, job):
        with Client(self.name, url=node.address, token=node.token) as client:
            return client.submit(job)

    def start(self, node, job):
        """Submits a run, and waits until its handler is running."""
        run = self.submit(node, job)
        wait_until(lambda: self.journal(run))
        return run

    def is_draining(self, node):
        return any(each.app == self.name and each.draining for each in node.status().executors)

    def release(self):
        (self.folder / "release").touch()

    def journal(self, run):
        path = self.folder / f"run-{run.id}"
        return path.read_text().split() if path.exists() else []
