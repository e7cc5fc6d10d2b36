"""An executor in a process of its own: finding the app, being refused, and draining."""

import re
import signal
import sys

import pytest

from tests.executor.helpers import ended, log_of, outcomes, state, stored
from tests.waiting import wait_until
from tickwell import InvalidInput
from tickwell.executor.loading import load_app


def test_sigterm_lets_handlers_finish_and_takes_no_more(node, shop):
    executor = shop.executor(node)
    running = [shop.start(node, "in_task"), shop.start(node, "in_thread")]
    executor.signal(signal.SIGTERM)
    wait_until(lambda: shop.is_draining(node))
    late = shop.submit(node, "quick")
    shop.release()
    assert executor.wait() == 0
    assert [outcomes(stored(node, run)) for run in running] == [["succeeded"]] * 2
    assert (state(stored(node, late)), shop.journal(late)) == ("waiting", [])
    assert "INFO shop: after" in log_of(node, running[0])
    assert "before\n" in executor.output and re.search(
        r"[+-]\d{4} INFO shop: after", executor.output
    )


def test_what_a_second_signal_cuts_short_is_interrupted_without_using_an_attempt(node, shop):
    executor = shop.executor(node, "--drain", "10m")
    jobs = ["only_once", "in_task", "in_thread", "unstoppable", "unstoppable_task"]
    once, *others = [shop.start(node, job) for job in jobs]
    executor.signal(signal.SIGINT)
    wait_until(lambda: shop.is_draining(node))
    executor.signal(signal.SIGINT)
    assert executor.wait() == 0
    assert (state(stored(node, once)), outcomes(stored(node, once))) == ("failed", ["interrupted"])
    assert shop.journal(once) == ["started", "stopped"]
    for run in others:
        run = stored(node, run)
        assert (state(run), outcomes(run), run.tries) == ("waiting", ["interrupted"], 0)


def test_a_refusal_is_one_line(node, shop, processes, app_name, tmp_path):
    stranger = shop.executor(node, "--token", "wrong", wait=False)
    (tmp_path / "bad.py").write_text(
        f"import tickwell\napp = tickwell.App('{app_name}')\n"
        "app.job(lambda: None, name='backup', cron='0 25 * * *', zone='UTC')"
    )
    command = [sys.executable, "-m", "tickwell", "bad.py:app"]
    executor = processes.run(command, env=node.client_env, cwd=tmp_path)
    assert executor.wait() == 1
    [line] = executor.output.splitlines()
    assert "backup" in line and "25" in line
    assert stranger.wait() == 1
    [line] = stranger.output.splitlines()
    assert line.startswith("Error: ") and "token" in line


def test_a_revoked_token_ends_it_after_its_handlers_finish(node, shop):
    token = node.api.CreateToken(name=shop.name, grants=[f"{shop.name}:execute"]).secret
    executor = shop.executor(node, TICKWELL_TOKEN=token)
    run = shop.start(node, "in_thread")
    node.api.RevokeToken(name=shop.name)
    wait_until(lambda: not any(e.app == shop.name and e.connected for e in node.status().executors))
    assert executor.running
    shop.release()
    assert executor.wait() == 1
    assert shop.journal(run) == ["started", "finished"]
    assert executor.output.splitlines()[-1].startswith("Error: ")
    assert "Traceback" not in executor.output


def test_handlers_submit_with_the_settings_that_the_executor_was_given(node, processes, app_name):
    (processes.directory / "chain.py").write_text(
        f"import tickwell\napp = tickwell.App('{app_name}', token='stale')\n"
        "app.job(lambda: second.submit().created, name='first')\n"
        "second = app.job(lambda: None, name='second')"
    )
    processes.executor(node, "chain", "--token", node.token, cwd=processes.directory)
    run = node.api.Submit(app=app_name, submissions=[{"job": "first"}]).runs[0]
    run = node.api.GetRun(run={"id": run.run_id}).run
    assert ended(node, run).result_json == "true"


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "mall").mkdir()
    (tmp_path / "mall/__init__.py").touch()
    (tmp_path / "mall/one.py").write_text("from tickwell import App\napp = alias = App('one')")
    (tmp_path / "mall/two.py").write_text("from .one import *\nother = App('two')")
    (tmp_path / "broken.py").write_text("import left_uninstalled")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path[:])
    yield
    for name in ("mall", "mall.one", "mall.two"):
        sys.modules.pop(name, None)


def test_every_spelling_of_a_target_gives_the_same_app(project):
    targets = ["mall.one:app", "mall.one", "mall/one.py", "mall/two.py:app"]
    [app] = set(map(load_app, targets))
    assert app.name == "one"


@pytest.mark.parametrize(
    ("target", "says"),
    [
        ("brokn:app", "There is no module 'brokn' in .* Did you mean 'broken'"),
        ("mall.three", "There is no module 'mall.three'"),
        ("gone.py:app", "There is no file 'gone.py'"),
        ("mall", "'mall' has no App"),
        ("mall.one:ap", "no App named 'ap'. Write mall.one:app"),
        ("mall.two", "has several Apps. Write .* or mall.two:other"),
        ("", "Write MODULE:APP"),
    ],
)
def test_a_wrong_target_says_what_to_write(project, target, says):
    with pytest.raises(InvalidInput, match=says):
        load_app(target)


def test_an_error_inside_the_module_keeps_its_traceback(project):
    with pytest.raises(ModuleNotFoundError, match="left_uninstalled"):
        load_app("broken:app")
