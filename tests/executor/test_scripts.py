"""Scripts and commands get a run as data, log live, and stop with all their children."""

import asyncio
import json
import os
import sys
from pathlib import Path

import pytest

from tests.executor.helpers import (
    ended,
    is_alive,
    kill,
    log_of,
    outcomes,
    pids_in_log,
    state,
    stored,
)
from tests.waiting import wait_until
from tickwell.executor.children import child
from tickwell.v1 import types_pb2 as types

ODD = "--env-file=nowhere $(touch pwned) `touch pwned` '\"; *\n"


def script(language, source):
    return {"language": getattr(types, f"LANGUAGE_{language}"), "source": source}


@pytest.fixture
def executor(app, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with app.executor(allow_scripts=True) as started:
        yield started


def output(node, run):
    assert state(ended(node, run)) == "succeeded", (stored(node, run), log_of(node, run))
    return log_of(node, run)


def test_a_parameter_is_only_ever_data(node, executor, program, tmp_path):
    sources = {
        "SHELL": '\ufeffif true; then\r\nprintf "%s|%s|%s" "$@"\r\nfi\r\n',
        "PYTHON": "\ufeffimport sys\r\nprint(*sys.argv[1:], sep='|', end='')",
        "NODE": "process.stdout.write(process.argv.slice(2).join('|'))",
    }
    runs = [program({"param": ODD}, script=script(*each)) for each in sources.items()]
    assert [output(node, run) for run in runs] == [f"{ODD}|0|1"] * 3
    command = program({"param": ODD}, command='printf "%s|$#" "$TICKWELL_RUN_PARAMETER"')
    assert output(node, command) == f"{ODD}|0"
    other = program({"param": 7}, script=script("SHELL", 'printf %s "$1"'))
    assert json.loads(output(node, other)) == {"param": 7}
    assert "NUL" in ended(node, program({"param": "\0"}, command="true")).error
    assert not any(tmp_path.iterdir())


def test_a_script_knows_its_run_and_no_secret(node, executor, program, monkeypatch):
    for name in ("TICKWELL_TOKEN", "TICKWELL_DB", "TICKWELL_RUN_ID", "SHOP_TOKEN"):
        monkeypatch.setenv(name, node.token)
    monkeypatch.setenv("SHOP_REGION", "eu")
    source = (
        "import json, os, sys\n"
        "mode = os.stat(os.path.dirname(__file__)).st_mode & 0o777\n"
        "print(json.dumps([dict(os.environ), len(json.load(sys.stdin)['PATH']), mode]))"
    )
    small = program({"PATH": "x"}, key="a b", script=script("PYTHON", source))
    large = program({"PATH": "x" * 250_000}, script=script("PYTHON", source))
    variables, length, mode = json.loads(output(node, small))
    assert node.token not in str(variables)
    assert (length, mode, variables["PATH"]) == (1, 0o700, os.environ["PATH"])
    assert (
        variables.items()
        >= {
            "SHOP_REGION": "eu",
            "TICKWELL_RUN_ID": str(small.id),
            "TICKWELL_RUN_KEY": "a b",
            "TICKWELL_RUN_ATTEMPT": "1",
        }.items()
    )
    assert json.loads(variables["TICKWELL_RUN_ARGUMENTS"]) == {"PATH": "x"}
    assert not Path(variables["TICKWELL_RUN_SCRIPT"]).parent.exists()
    variables, length, _ = json.loads(output(node, large))
    assert length == 250_000 and "too long" in variables["TICKWELL_RUN_ARGUMENTS"]


def test_each_way_to_fail_is_told_apart(node, executor, program, monkeypatch):
    failed = ended(node, program(command=r"printf 'a\0\377\n'; echo disk full >&2; exit 3"))
    assert failed.error == "The command exited with status 3. Its last line: disk full"
    assert log_of(node, failed) == "a\\x00\\xff\ndisk full\n"
    assert (
        ended(node, program(command="kill -USR1 $$")).error == "The command was ended by SIGUSR1."
    )
    assert outcomes(ended(node, program(command="yes", timeout_us=50_000))) == ["timed_out"]
    assert "<?php" in ended(node, program(script=script("PHP", "echo 1;"))).error
    monkeypatch.setenv("PATH", "/nowhere")
    assert "needs 'php'" in ended(node, program(script=script("PHP", "<?php"))).error


def test_a_stopping_script_keeps_its_slot_until_its_children_have_gone(
    node, app, program, tmp_path, monkeypatch, quick_beats
):
    monkeypatch.setattr(child, "KILL_AFTER_SECONDS", 600)
    slow = (
        f"trap 'until [ -e {tmp_path}/go ]; do sleep 0.01; done; exit' TERM\n"
        "echo $PPID $$; while true; do sleep 0.01; done"
    )
    with app.executor(allow_scripts=True, slots=1):
        # `timeout` moves to a process group of its own.
        run = program({"param": slow}, script=script("SHELL", 'timeout 600 sh -c "$1" & wait'))
        pids = pids_in_log(node, run)
        behind = program(command=f"test -e {tmp_path}/go")
        kill(node, run)
        node.api.WaitRun(run={"id": behind.id}, timeout_us=200_000)
        assert stored(node, run).progress.stopping and is_alive(pids[1])
        (tmp_path / "go").touch()
        assert outcomes(ended(node, run)) == ["killed"]
        assert not any(map(is_alive, pids))
        assert state(ended(node, behind)) == "succeeded"


def test_what_a_script_leaves_running_is_stopped(node, executor, program, monkeypatch):
    monkeypatch.setattr(child, "LINGER_SECONDS", 0.01)
    assert not is_alive(int(output(node, program(command="sleep 600 & echo $!"))))


def test_an_executor_needs_no_module_and_its_drain_stops_scripts(
    node, processes, app_name, program
):
    flags = ["--app", app_name, "--allow-scripts", "--label", "a=1,b=2", "--drain", "0s"]
    executor = processes.run([sys.executable, "-m", "tickwell", *flags], env=node.client_env)
    run = program(command="trap '' TERM; sleep 600 & echo $$ $!; wait")
    pids = pids_in_log(node, run)
    [listed] = [each for each in node.status().executors if each.app == app_name]
    assert listed.labels == {"a": "1", "b": "2"}
    assert executor.stop() == 0
    assert outcomes(stored(node, run)) == ["interrupted"]
    wait_until(lambda: not any(map(is_alive, pids)))


def test_a_child_that_no_warden_can_watch_is_ended(monkeypatch):
    children, watched = child.Children(), []

    def fail_to_start():
        watched.extend(children.warden._watched)
        raise BlockingIOError("no more processes")

    async def start():
        child.Child(children, ["sleep", "30"])

    monkeypatch.setattr(children.warden, "_start", fail_to_start)
    with pytest.raises(BlockingIOError):
        asyncio.run(start())
    assert not children.warden._watched
    with pytest.raises(ProcessLookupError):
        os.kill(*watched, 0)
