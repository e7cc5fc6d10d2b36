"""An isolated handler works as any other, and can always be stopped."""

import importlib
import json
import os
import sys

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
from tickwell import InvalidInput
from tickwell.executor.children import child
from tickwell.executor.isolation import pool


@pytest.fixture
def jobs(node, app_name, monkeypatch):
    monkeypatch.setenv("ISOLATED_APP", app_name)
    module = importlib.import_module("tests.executor.isolated")
    module.app.configure(url=node.address, token=node.token)
    yield module
    del sys.modules[module.__name__]


def result(node, run):
    run = ended(node, run)
    assert state(run) == "succeeded", run
    return json.loads(run.result_json)


def test_one_warm_process_does_all_that_a_thread_would(node, jobs, capfd):
    with jobs.app.executor(threads=1):
        plain = result(node, jobs.where.using(key="a").submit())
        assert plain == {"pid": plain["pid"], "wrapped": True, "key": "a"}
        assert plain["pid"] != os.getpid()

        talked = ended(node, jobs.talk.submit())
        first, record, *rest = log_of(node, talked).splitlines()
        assert [first, *rest] == ["print", "C \\xff", "child", "fork", "no newline"]
        assert record.endswith("WARNING shop: record")

        runs = [jobs.end.submit(how) for how in ("snooze", "give up", "raise")]
        snoozed, gave_up, raised = (ended(node, run) for run in runs)
        assert outcomes(snoozed) == ["snoozed", "succeeded"]
        assert (outcomes(gave_up), gave_up.error) == (["gave_up"], "no such order")
        assert raised.error == "KeyError: 'sku'" and "in end" in raised.attempts[0].traceback

        in_task = result(node, jobs.where_async.submit())
        assert (in_task["pid"], in_task["wrapped"]) == (plain["pid"], True)
        assert state(ended(node, jobs.app.client.get(in_task["next"]))) == "succeeded"
    assert not is_alive(plain["pid"])
    assert capfd.readouterr().out.count("print\n") == 1


def test_a_crash_fails_its_attempt_and_the_process_is_replaced(node, jobs):
    with jobs.app.executor(threads=1):
        runs = [jobs.end.submit(how) for how in ("exit", "segfault", "out of memory")]
        exited, segfault, killed = (ended(node, run) for run in runs)
    assert exited.error == "The handler's process exited with status 3."
    assert "SIGSEGV" in segfault.error and "in end" in log_of(node, segfault)
    assert "SIGKILL" in killed.error and "memory" in killed.error


def test_threads_bound_the_processes_and_idle_ones_retire(
    node, jobs, tmp_path, monkeypatch, quick_beats
):
    monkeypatch.setattr(pool, "IDLE_SECONDS", 0.3)
    with jobs.app.executor(threads=2):
        *held, third = [jobs.hold.submit(tmp_path / "go") for _ in range(3)]
        for run in held:
            wait_until(lambda run=run: stored(node, run).progress.message == "half")
        assert (stored(node, held[0]).progress.fraction, state(stored(node, third))) == (
            0.5,
            "waiting",
        )
        (tmp_path / "go").touch()
        pids = {result(node, run) for run in held}
        assert len(pids) == 2 and state(ended(node, third)) == "succeeded"
        wait_until(lambda: sum(map(is_alive, pids)) == 1)


def test_a_kill_or_a_timeout_stops_whatever_the_handler_is_doing(node, jobs, monkeypatch):
    monkeypatch.setattr(child, "KILL_AFTER_SECONDS", 15)
    with jobs.app.executor(threads=1):
        tidy = jobs.tidy.submit()
        pids_in_log(node, tidy)
        kill(node, tidy)
        assert outcomes(ended(node, tidy)) == ["killed"] and "tidied" in log_of(node, tidy)

        spun = ended(node, jobs.spin.submit())
        assert outcomes(spun) == ["timed_out"]
        # On a busy machine the time may be up before the handler's first line.
        assert "in spin" in spun.attempts[0].traceback or not log_of(node, spun)


def test_what_ignores_term_is_killed_with_its_children(node, jobs, monkeypatch):
    monkeypatch.setattr(child, "KILL_AFTER_SECONDS", 0.05)
    with jobs.app.executor():
        run = jobs.stubborn.submit()
        pids = pids_in_log(node, run)
        kill(node, run)
        assert outcomes(ended(node, run)) == ["killed"]
        assert len(pids) == 2 and not any(map(is_alive, pids))


def test_nothing_outlives_an_executor_that_is_killed(node, jobs, processes, program, tmp_path):
    executor = processes.executor(
        node,
        "tests.executor.isolated",
        env={"TICKWELL_ALLOW_SCRIPTS": "1", "TMPDIR": str(tmp_path)},
    )
    script = program(command="trap '' TERM; timeout 600 sleep 600 & echo $$ $!; wait")
    pids = pids_in_log(node, jobs.stubborn.submit()) + pids_in_log(node, script)
    assert all(map(is_alive, pids)) and any(tmp_path.iterdir())
    executor.kill()
    wait_until(lambda: not any(map(is_alive, pids)) and not any(tmp_path.iterdir()))


SCRIPT = """
import os, sys, tickwell
app = tickwell.App(sys.argv[1])
@app.job(isolate=True)
def work():
    return [__name__, os.getppid()]
"""
MAIN = (
    "with app.executor() as executor: "
    "executor.wait_connected(60); print(app.client.wait(work.submit(), timeout=60).result)"
)


def test_an_app_in_a_script_works_or_says_why_not(node, processes, app_name, tmp_path):
    def start(name, ending):
        (tmp_path / name).write_text(SCRIPT + ending)
        return processes.run([sys.executable, tmp_path / name, app_name], env=node.client_env)

    guard = "if __name__ == '__main__':\n"
    good = start("good.py", f"{guard} {MAIN}")
    unguarded = start("unguarded.py", MAIN)
    hidden = start("hidden.py", f"{guard} app.job(lambda: 1, name='late', isolate=True)\n {MAIN}")
    assert (good.wait(), good.output) == (0, f"['__mp_main__', {good.pid}]\n")
    assert unguarded.wait() == 1 and "would run all of unguarded.py again" in unguarded.output
    assert hidden.wait() == 1 and "does not make the job 'late'" in hidden.output


def test_an_app_that_no_module_holds_is_refused_at_the_start(app):
    app.job(lambda: None, name="work", isolate=True)
    with pytest.raises(InvalidInput, match="not a variable of any module"):
        app.executor().start()
