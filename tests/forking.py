"""Starts Tickwell's commands without their imports, which take a node over a second.

Each is forked from a `tests/fork_server.py`, and is a child of this process like any other, with
its own variables, directory, output, session and exit status. REAL_STARTS=1 turns this off.
"""

import contextlib
import ctypes
import functools
import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

from tests.servers import Process

REPOSITORY = Path(__file__).resolve().parents[1]
NODE = (
    "tickwell_admin.cli.server",
    "tickwell_scheduler.node",
    *("aiosqlite", "asyncmy", "asyncpg", "alembic.command", "alembic.config", "pyetcd"),
    *(f"sqlalchemy.dialects.{name}" for name in ("mysql", "postgresql", "sqlite")),
)
IMPORTED_LATE = {
    "console": ["tickwell_admin.console.serving"],
    "xxl-bridge": ["tickwell_admin.xxl_job.bridge.process"],
}
LAUNCHERS = ("tests.chaos.launcher", "tests.clock_launcher")
# The interpreter and the libraries read these before a fork could change them.
READ_AT_IMPORT = ("PYTHON", "GRPC_", "PROTOCOL_BUFFERS_", "LANG", "LC_", "LD_", "OTEL_")
PR_SET_CHILD_SUBREAPER = 36

_guard = threading.Lock()


class QuickProcess(Process):
    def _spawn(self, command, env, cwd):
        modules = _imports_of([str(word) for word in command])
        if not modules or sys.platform != "linux" or os.environ.get("REAL_STARTS"):
            return super()._spawn(command, env=env, cwd=cwd)
        early = tuple(sorted(item for item in env.items() if item[0].startswith(READ_AT_IMPORT)))
        request = {"module": command[2], "arguments": command[3:], "env": env}
        request |= {"cwd": Path(cwd or ".").resolve(), "log": self.log.resolve()}
        with _guard:
            pid = _fork(_server(modules, early), request)
        # If the imports fail, the real command says why.
        return _Adopted(pid, command) if pid else super()._spawn(command, env=env, cwd=cwd)


def _imports_of(command):
    """What to import ahead for the command. Nothing, if it is to start in the ordinary way."""
    match command[1:] if command[0] == sys.executable else []:
        case ["-m", "tickwell_admin", "server" | "migrate", *_]:
            return NODE
        case ["-m", "tickwell", *_]:
            return ("tickwell.executor.standalone",)
        case ["-m", launcher, *_] if launcher in LAUNCHERS:
            return NODE
        case ["-m", "tickwell_admin", "executor" | "console" | "xxl-bridge" as name, *_]:
            return (f"tickwell_admin.cli.{name.replace('-', '_')}", *IMPORTED_LATE.get(name, ()))
    return ()


@functools.cache
def _server(modules, variables):
    env = {name: value for name, value in os.environ.items() if not name.startswith(READ_AT_IMPORT)}
    return subprocess.Popen(
        [sys.executable, "-m", "tests.fork_server", *modules],
        env=env | dict(variables),
        cwd=REPOSITORY,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # so that Ctrl-C does not reach it
    )


def _fork(server, request):
    # Only for this moment, or the orphans of other processes would stay here as zombies.
    _adopt_orphans(True)
    try:
        server.stdin.write(json.dumps(request, default=os.fspath).encode() + b"\n")
        server.stdin.flush()
        return int(server.stdout.readline())
    except BrokenPipeError, ValueError:
        return None
    except BaseException:  # A test's timeout. The answer must not reach the next request.
        _server.cache_clear()
        server.kill()
        raise
    finally:
        _adopt_orphans(False)


def _adopt_orphans(wanted):
    if ctypes.CDLL(None, use_errno=True).prctl(PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(wanted)):
        raise OSError(ctypes.get_errno(), "Cannot adopt processes. Set REAL_STARTS=1.")


class _Adopted:
    """As much of `subprocess.Popen` as `Process` uses."""

    def __init__(self, pid, args):
        self.pid, self.args, self.returncode = pid, args, None
        self._reaping = threading.Lock()

    def poll(self):
        with self._reaping:
            if self.returncode is None and (ended := os.waitpid(self.pid, os.WNOHANG))[0]:
                self.returncode = os.waitstatus_to_exitcode(ended[1])
        return self.returncode

    def wait(self, timeout=float("inf")):
        deadline = time.monotonic() + timeout
        while self.poll() is None:
            if time.monotonic() > deadline:
                raise subprocess.TimeoutExpired(self.args, timeout)
            time.sleep(0.002)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)
