import os
import re
import shlex
import signal
import socket
import stat
import subprocess
from functools import partial

import pytest

from tests.harness import TICKWELL, environment
from tests.servers import free_port
from tests.waiting import wait_until
from tickwell import Client
from tickwell_admin.cli import server
from tickwell_admin.cli.addresses import to_listen_on
from tickwell_scheduler.settings import NodeSettings


def start_dev(processes, directory, *arguments):
    command = [*TICKWELL, "dev", "--listen", "127.0.0.1:0", "--console", "off", *arguments]
    dev = processes.run(command, cwd=directory)
    wait_until(lambda: "Ctrl-C stops it" in dev.output or not dev.running, 60)
    dev.address = dev.running and re.search(r"ready on (\S+),", dev.output)[1]
    return dev


def is_closed(address):
    host, port = address.split(":")
    with socket.socket() as probe:
        return probe.connect_ex((host, int(port))) != 0


def test_the_demo_does_what_it_suggests(processes, tmp_path, tickwell, monkeypatch):
    dev = start_dev(processes, tmp_path)
    monkeypatch.setenv("TICKWELL_URL", dev.address)
    monkeypatch.delenv("TICKWELL_TOKEN")
    suggested = re.findall(r"^  \S*tickwell (.*)", dev.output, re.MULTILINE)
    assert len(suggested) >= 4
    for line in suggested:
        assert tickwell(line.replace(" --wait", "")).code == 0, line
    assert tickwell("submit close_order order_id=1 --wait --json").json["result"] == {"closed": 1}
    assert stat.S_IMODE((tmp_path / ".tickwell/token.json").stat().st_mode) == 0o600
    assert (tmp_path / ".tickwell/.gitignore").read_text() == "*\n"
    assert tickwell("dev --listen 127.0.0.1:0").failed_with("already running")
    os.killpg(dev.pid, signal.SIGINT)  # As a terminal does.
    assert dev.wait() == 0
    assert is_closed(dev.address)


def test_the_executor_drains_before_the_node_stops(processes, tmp_path):
    runs = []
    for ending in signal.SIGTERM, signal.SIGKILL:
        dev = start_dev(processes, tmp_path, "tests.client.shop:app")
        with Client("shop", url=dev.address) as client:
            runs.append(client.submit("talk", {"first": "hi", "gate": ending.name}))
            next(client.logs(runs[-1], follow=True))
            dev.signal(ending)
            wait_until(lambda: any(each.draining for each in client.status().executors))
            (tmp_path / ending.name).touch()
        wait_until(partial(is_closed, dev.address))
        dev.wait()

    again = start_dev(processes, tmp_path, "--no-executor")
    exported = dict(
        shlex.split(line)[1].split("=") for line in re.findall("export .*", again.output)
    )
    with Client(url=exported["TICKWELL_URL"], token=exported["TICKWELL_TOKEN"]) as client:
        assert [(run.state, run.tries) for run in map(client.get, runs)] == [("succeeded", 1)] * 2


def test_dev_with_a_wrong_target_says_so_and_stops(processes, tmp_path):
    dev = start_dev(processes, tmp_path, "missing:app")
    assert dev.wait() == 2
    assert re.fullmatch("Error: There is no module 'missing'.*\n", dev.output)


def test_start_up_failures_are_told_in_one_line(tickwell, node, sqlite_url):
    assert tickwell(f"dev --listen {node.address}").failed_with("already in use")
    nowhere = f"postgresql://me:hunter2@127.0.0.1:{free_port()}/db"
    for arguments, text in [
        (["--db", sqlite_url, "--listen", node.address], node.address),
        (["--db", nowhere, "--listen", f"127.0.0.1:{free_port()}"], "database"),
    ]:
        env = environment(TICKWELL_ADMIN_TOKEN=node.token, TICKWELL_CONSOLE="0")
        done = subprocess.run([*TICKWELL, "server", *arguments], env=env, capture_output=True)
        (line,) = done.stderr.decode().splitlines()
        assert (done.returncode, text in line, "hunter2" in line) == (1, True, False), line


def test_migrate(tickwell, sqlite_url, tmp_path):
    assert "CREATE TABLE" in tickwell(f"migrate --db {sqlite_url} --sql").out
    assert len(tickwell(f"migrate --db {sqlite_url}").out.splitlines()) == 1
    assert (tmp_path / "tickwell.db").stat().st_size > 0


def test_server_flags_become_settings(tickwell, monkeypatch):
    given = []
    monkeypatch.setattr(server, "serve", given.append)
    monkeypatch.setattr(server, "start_logging", lambda *_: None)
    monkeypatch.setenv("TICKWELL_ETCD", "a,https://b:1")
    monkeypatch.setenv("TICKWELL_ADMIN_TOKEN", "secret\n")
    monkeypatch.setenv("TICKWELL_CONSOLE", "off")
    tickwell("server --db x --advertise me --listen :9 --no-migrate --log-limit 2kb --retention 1s")
    assert given == [
        NodeSettings(
            db="x",
            listen="0.0.0.0:9",
            advertise="me:9",
            admin_token="secret",
            migrate=False,
            log_limit=2048,
            retention_us=1_000_000,
            etcd=("a,https://b:1",),
        )
    ]


@pytest.mark.parametrize("typed", ["127.0.0.1", "127.0.0.1:", "http://127.0.0.1:/", "7480"])
def test_an_address_without_a_port_gets_that_of_its_flag(typed):
    assert to_listen_on(typed, 7480) == "127.0.0.1:7480"
