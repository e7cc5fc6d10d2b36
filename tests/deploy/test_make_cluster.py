"""`make cluster`, as a newcomer would try it."""

import re
import shlex
import socket
import subprocess
import sys

import pytest

from tests.deploy.browsing import Browser
from tests.harness import REPOSITORY, environment
from tests.servers.process import run
from tests.waiting import wait_until

pytestmark = pytest.mark.slow


def test_what_it_suggests_works_after_the_leader_is_killed(postgresql_server, etcd, tmp_path):
    log, command = tmp_path / "output", [sys.executable, "-m", "tests.local_cluster"]

    def shown(pattern):
        return wait_until(lambda: re.search(pattern, log.read_text()), 100, what=pattern)

    with (
        log.open("w") as output,
        subprocess.Popen(
            command, cwd=REPOSITORY, env=environment(), stdin=subprocess.PIPE, stdout=output
        ) as prompt,
    ):
        first = shown(r"(node\d) leads")[1]
        Browser().follow_link(shown(r"http\S+/link/\S+")[0])
        prompt.stdin.write(b"kill nobody\nkill leader\n")
        prompt.stdin.flush()
        shown(rf"(?!{first})node\d leads, .* after the fault")
        variables = dict(each.split("=") for each in shown(r"export (.*)")[1].split())
        submit = shlex.split(shown(r".* submit .*")[0].replace("10s", "0s"))
        assert "succeeded" in run([*submit, "--json"], env=environment(**variables))
        prompt.communicate(b"status\nquit\n", timeout=60)

    assert prompt.returncode == 0
    assert "Name one of node1" in log.read_text() and "follower" in log.read_text()
    for port in re.findall(r"^node\d +127.0.0.1:(\d+)", log.read_text(), re.MULTILINE):
        with socket.socket() as probe:
            assert probe.connect_ex(("127.0.0.1", int(port))) != 0
