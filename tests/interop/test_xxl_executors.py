"""Real, unmodified XXL-JOB executors behind a bridge. They are GPL, and only ever outside programs.

Java's listens on all interfaces and has no setting against that; the access token is random.
"""

import hashlib
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.bridge.rig import Service, listening, start_bridge
from tests.bridge.stand_in import ACCESS_TOKEN
from tests.harness import Processes
from tests.node.shop import SECOND, quick_retries
from tests.servers import free_port
from tests.servers.process import MissingServer, find_program, run
from tests.waiting import wait_until
from tickwell.v1 import types_pb2 as pb

# The first test downloads all three.
pytestmark = [pytest.mark.timeout(600), pytest.mark.xdist_group("maven")]

SOURCES = Path(__file__).with_name("xxl_executor")
DOWNLOADS = Path(sys.prefix) / "interop"
JAVA = ("java-2.4.1", "java-3.3.2")
JVM = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Dfile.encoding=UTF-8")
PYXXL = "pyxxl-0.4.8"
EVERY = (*JAVA, PYXXL)


def install(client):
    """Gives the command that starts it."""
    name, version = client.split("-")
    folder = DOWNLOADS / client
    if name == "pyxxl":
        if not (folder / "ready").exists():
            run([sys.executable, "-m", "venv", "--without-pip", folder])
            run([sys.executable, "-m", "pip", "--python", folder, "install", f"pyxxl=={version}"])
            (folder / "ready").touch()
        return [str(folder / "bin/python"), str(SOURCES / "main.py")]
    if not (find_program("mvn") and find_program("javac")):
        raise MissingServer("Install Java 25 and Maven 3.10.")
    source = SOURCES / "Main.java"
    classes = folder / hashlib.sha256(source.read_bytes()).hexdigest()[:12]
    if not (classes / "Main.class").exists():
        settings = [f"-Dxxl.version={version}", f"-Dmdep.outputFile={folder / 'classpath'}"]
        run(["mvn", "-B", "-q", "-f", SOURCES, *settings, "dependency:build-classpath"])
        run(["javac", "-cp", (folder / "classpath").read_text(), "-d", classes, source])
    classpath = f"{classes}:{(folder / 'classpath').read_text()}"
    return ["java", *JVM, "-cp", classpath, "Main"]


class Real(Service):
    """An app with one real executor. Its handler holds a run named "held..." until `release`."""

    def __init__(self, node, app, processes, command, admin, folder):
        super().__init__(node, app)
        self.folder, port = folder, free_port()
        self.url = f"http://127.0.0.1:{port}"
        arguments = [admin, ACCESS_TOKEN, app, str(port), str(folder)]
        self.program = processes.run([*command, *arguments], cwd=folder)

    def start(self, name, job="work"):
        return self.submit(job, arguments_json=json.dumps({"param": name}))

    def hold(self, name):
        held = self.start(name)
        wait_until(lambda: f"began {name}" in self.log(held), 60)
        return held

    def release(self, name):
        (self.folder / name).touch()

    def starts(self, name):
        return (self.folder / "starts").read_text().splitlines().count(name)


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    with ThreadPoolExecutor(1) as pool:  # Two Mavens at once would race for their repository.
        pyxxl = pool.submit(install, PYXXL)
        commands = {each: install(each) for each in JAVA} | {PYXXL: pyxxl.result()}
    folder = tmp_path_factory.mktemp("xxl")
    with Processes(folder) as processes, ExitStack() as stack:
        node = processes.node(f"sqlite:///{folder}/tickwell.db")
        bridge = start_bridge(processes, node, "--lost-after", "5s")
        apps = {}
        for client, command in commands.items():
            admin = bridge.url if client == JAVA[1] else f"{bridge.url}/xxl-job-admin"
            real = Real(node, client, processes, command, admin, tmp_path_factory.mktemp(client))
            apps[client] = stack.enter_context(real)
        for app in apps.values():
            app.wait_for(app.url)
            app.define("work", **quick_retries(2))
        yield bridge, apps
        print(processes.outputs())
        assert "Traceback" not in bridge.output + node.output


@pytest.fixture
def app(world, client):
    return world[1][client]


@pytest.mark.parametrize("client", EVERY)
def test_results_logs_and_shards(app):
    done, failed = app.start("订单 42"), app.start("fail")
    assert app.wait(done).result_json == '"did 订单 42"'
    wait_until(lambda: "ended 订单 42" in app.log(done))
    assert app.log(done).count("began 订单 42 as 0/1") == 1 and "<br>" not in app.log(done)
    assert app.outcomes(failed) == ["failed", "failed"]
    assert "out of stock" in app.get(failed).error

    app.define("unknown")
    assert "not found" in app.wait(app.submit("unknown")).error

    app.define("split", handler="work", shards={"count": 2})
    whole = app.wait(app.start("part", "split"))
    assert whole.state == pb.RUN_STATE_SUCCEEDED
    first, second = sorted(app.runs(whole_id=whole.id), key=lambda each: each.shard)
    wait_until(lambda: "as 0/2" in app.log(first.id) and "as 1/2" in app.log(second.id))


@pytest.mark.parametrize("client", EVERY)
def test_a_kill_and_a_timeout_stop_only_their_own_runs(app):
    spared, doomed = app.hold("held-spared"), app.hold("held-doomed")
    app.define("timed", handler="work", timeout_us=SECOND)
    slow = app.start("held-slow", "timed")
    app.cancel(doomed, kill=True)
    assert (app.outcomes(doomed), app.outcomes(slow)) == (["killed"], ["timed_out"])
    app.release("held-spared")
    assert app.outcomes(spared) == ["succeeded"]


@pytest.mark.parametrize("client", JAVA)
def test_glue_source_and_its_changes(app):
    for word in ("first", "second"):
        script = {"language": pb.LANGUAGE_SHELL, "source": f'echo "{word} $1 $2/$3"\r\n'}
        app.define("shell", program={"script": script})
        shell = app.start("a b", "shell")
        assert app.outcomes(shell) == ["succeeded"]
        wait_until(lambda: f"{word} a b 0/1" in app.log(shell))  # noqa: B023
    source = """
        import com.xxl.job.core.context.XxlJobHelper
        class Glue extends com.xxl.job.core.handler.IJobHandler {
            void execute() { XxlJobHelper.handleSuccess(XxlJobHelper.jobParam.reverse()) }
        }"""
    app.define("groovy", program={"script": {"language": pb.LANGUAGE_GROOVY, "source": source}})
    assert app.wait(app.start("abc", "groovy")).result_json == '"cba"'


@pytest.mark.parametrize("client", JAVA)
def test_runs_leave_no_threads_behind(app):
    threads = Path(f"/proc/{app.program.pid}/task")
    app.define("many", handler="work", limit=2)

    def job_threads():
        return sum("JobT" in each.read_text() for each in threads.glob("*/comm"))

    before = job_threads()
    runs = app.submit_many([{"job": "many"}] * 20)
    assert {app.wait(each).state for each in runs} == {pb.RUN_STATE_SUCCEEDED}
    assert 0 < job_threads() <= before + 6


def test_the_bridge_is_killed_mid_run(world):
    bridge, apps = world
    held = {app: app.hold("held-through") for app in apps.values()}
    bridge.kill()
    listening(bridge.launch())
    for app, each in held.items():
        app.release("held-through")
        assert (app.outcomes(each), app.starts("held-through")) == (["succeeded"], 1)
        wait_until(lambda: "ended held-through" in app.log(each))  # noqa: B023
        assert app.log(each).count("began held-through") == 1


def test_executors_restart_on_the_same_address(world):
    held = {app: app.hold("held-lost") for app in world[1].values()}
    for app in held:
        app.program.kill()
        app.release("held-lost")
        app.program.launch()
    for app, each in held.items():
        assert app.outcomes(each) == ["lost", "succeeded"]
