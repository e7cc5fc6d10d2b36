"""Real nodes and executors, each its own process, and the fixtures that start them.

def test_something(node, processes):
    processes.executor(node, "tests.apps:app")
    with Client("shop", url=node.address, token=node.token) as client: ...
"""

import os
import secrets
import signal
import sys
from pathlib import Path

import grpc
import pytest
from google.protobuf.message_factory import GetMessageClass

from tests.forking import QuickProcess
from tests.servers import free_port
from tests.servers.process import scratch_directory
from tests.waiting import wait_until
from tickwell.v1 import scheduler_pb2 as api
from tickwell.v1.scheduler_pb2_grpc import SchedulerServiceStub
from tickwell.values.wire import CHANNEL_OPTIONS

REPOSITORY = Path(__file__).resolve().parents[1]
ADMIN_TOKEN = secrets.token_hex(16)
TICKWELL = [sys.executable, "-m", "tickwell_admin"]
METHODS = api.DESCRIPTOR.services_by_name["SchedulerService"].methods_by_name


def environment(**variables):
    """This process's variables without any of Tickwell's, and with these."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("TICKWELL_")}
    return {**inherited, "PYTHONPATH": str(REPOSITORY), "PYTHONUNBUFFERED": "1", **variables}


class Api:
    """The gRPC API with a token: `api.GetRun(run={"id": 7})` makes the request from its fields."""

    def __init__(self, address, token, credentials=None):
        if credentials:
            self.channel = grpc.secure_channel(address, credentials, CHANNEL_OPTIONS)
        else:
            self.channel = grpc.insecure_channel(address, CHANNEL_OPTIONS)
        self.metadata = [("authorization", f"Bearer {token}")] if token else []
        self._stub = SchedulerServiceStub(self.channel)

    def __getattr__(self, method):
        def call(*, timeout=30, wait_for_ready=True, **fields):
            request = GetMessageClass(METHODS[method].input_type)(**fields)
            return getattr(self._stub, method)(
                request, metadata=self.metadata, timeout=timeout, wait_for_ready=wait_for_ready
            )

        return call


class Program:
    """A process that can be started again. Its output piles up in one file."""

    def __init__(self, command, log, env, cwd=None):
        self.command, self.log, self.env, self.cwd = command, Path(log), env, cwd
        self.process = None

    def launch(self):
        self.process = QuickProcess(self.command, self.log, env=self.env, cwd=self.cwd)
        return self

    @property
    def pid(self):
        return self.process.pid

    @property
    def running(self):
        return self.process is not None and self.process.running

    @property
    def output(self):
        return self.log.read_text(errors="replace")

    def signal(self, number):
        os.kill(self.pid, number)

    def wait(self, timeout=40):
        """Waits for it to exit, and gives its status."""
        wait_until(lambda: not self.running, timeout, what=f"{self.log.name} to exit")
        return self.process.returncode

    def stop(self):
        """SIGTERM, and its exit status."""
        self.signal(signal.SIGTERM)
        return self.wait()

    def kill(self):
        if self.process:
            self.process.kill()

    def freeze(self):
        self.process.freeze()

    def thaw(self):
        self.process.thaw()


class Node(Program):
    """`address` and `token` are what a client needs; `api` is a ready one."""

    token = ADMIN_TOKEN

    def __init__(self, db, *flags, log, env=None, credentials=None, port=None):
        self.db = db
        self.address = f"127.0.0.1:{port or free_port()}"
        self.api = Api(self.address, self.token, credentials)
        command = [*TICKWELL, "server", "--listen", self.address, "--console", "off", *flags]
        variables = {"TICKWELL_DB": db, "TICKWELL_ADMIN_TOKEN": self.token, **(env or {})}
        super().__init__(command, log, environment(**variables))

    @property
    def client_env(self):
        """The variables with which a child process finds this node."""
        return environment(TICKWELL_URL=self.address, TICKWELL_TOKEN=self.token)

    def start(self):
        return self.launch().wait_until_serving()

    def wait_until_serving(self):
        self.process.wait_until_ready(lambda: self.api.GetStatus(timeout=0.25), grpc.RpcError)
        return self

    def restart(self):
        """`kill -9`, and a start on the same address."""
        self.kill()
        return self.start()

    def status(self):
        return self.api.GetStatus()

    def token_for(self, *grants):
        return self.api.CreateToken(name=f"t{secrets.token_hex(6)}", grants=grants).secret


class Processes:
    """Starts nodes and executors, and kills them all at the end."""

    def __init__(self, directory):
        self.directory = Path(directory)
        self.programs = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for program in self.programs:
            program.kill()
            if isinstance(program, Node):
                program.api.channel.close()

    def node(self, db, *flags, wait=True, **options):
        node = Node(db, *flags, log=self._log("node"), **options)
        self.programs.append(node.launch())
        return node.wait_until_serving() if wait else node

    def executor(self, node, target, *flags, env=None, cwd=None, wait=True):
        """Runs `tickwell executor TARGET`, and waits until the leader has it."""
        command = [*TICKWELL, "executor", target, *flags]
        before = {each.name for each in node.status().executors} if wait else set()
        executor = self.run(command, env={**node.client_env, **(env or {})}, cwd=cwd)

        def joined():
            assert executor.running, f"The executor has exited:\n{executor.output}"
            return {each.name for each in node.status().executors if each.connected} - before

        if wait:
            executor.name = wait_until(joined, 40, interval=0.03).pop()
        return executor

    def run(self, command, *, env=None, cwd=None):
        program = Program(command, self._log("process"), env or environment(), cwd)
        self.programs.append(program.launch())
        return program

    def outputs(self):
        return "\n".join(f"--- {each.log.name}\n{each.output[-6000:]}" for each in self.programs)

    def _log(self, kind):
        return self.directory / f"{kind}-{len(self.programs) + 1}.log"


@pytest.fixture
def processes(tmp_path_factory):
    with Processes(tmp_path_factory.mktemp("processes")) as started:
        yield started
        print(started.outputs())  # Shown only if the test has failed.


@pytest.fixture(scope="session")
def _shared_node():
    directory = scratch_directory("node", in_memory=True)
    with Processes(directory) as started:
        yield started.node(f"sqlite:///{directory}/tickwell.db")


@pytest.fixture
def node(_shared_node, app_name):
    """A node on SQLite that tests share. Use `app_name` on it, and leave it running."""
    start = len(_shared_node.output)
    yield _shared_node
    _shared_node.api.UpdateApp(app=app_name, paused=True)  # Or it would tick under later tests.
    assert "Traceback" not in _shared_node.output[start:], _shared_node.output[start:]


@pytest.fixture
def own_node(processes, sqlite_url):
    """A node on SQLite that the test may kill, freeze and restart."""
    return processes.node(sqlite_url)


@pytest.fixture
def app_name():
    """The name of an app that no other test uses."""
    return f"app{secrets.token_hex(4)}"
