import json
import logging
import sys

import pytest

from tests.alerts.receivers import Webhook
from tests.alerts.watched import WatchedShop
from tests.waiting import wait_until
from tickwell.json_logs import JsonFormatter

APP = """
import logging
from tickwell import App
app = App({name!r})

@app.job
def job() -> None:
    logging.getLogger("shop").info("Charged\\n%s", "张三", extra={{"cents": 42}})

@app.job(isolate=True)
def apart() -> None:
    job()
"""


def test_alerts_are_listed_muted_and_dismissed(tickwell, node, app_name):
    with WatchedShop(node, app_name) as shop:
        shop.fail(shop.executor(), error="\x1b[2JBoom")
        alert = shop.wait_for_alert("FAILING")
        assert r"\x1b[2JBoom" in tickwell(f"alerts --app {app_name}").out
        assert tickwell(f"alerts mute {app_name}/job failing --for 2h").code == 0
        wait_until(lambda: tickwell(f"alerts -a {app_name} --json").json == [])
        assert tickwell(f"alerts -a {app_name} --muted --json").json[0]["kind"] == "failing"
        assert tickwell(f"alerts dismiss {alert.id} --json").json["dismissed"]


def test_a_rule_is_changed_a_part_at_a_time(tickwell, node, app_name):
    with WatchedShop(node, app_name) as shop:
        shop.edit()
        tickwell(f"alerts set {app_name}/job --behind 15m --email a@example.com,b@example.com")
        tickwell(f"alerts set {app_name}/job --succeed-within 3h --behind 0")
        rule = tickwell(f"alerts rules -a {app_name} --json").json[-1]
        assert (rule["succeed_within"], rule["behind"], len(rule["emails"])) == (10800, None, 2)
        assert "succeed-within=3h" in tickwell(f"alerts rules -a {app_name}").out
        assert tickwell(f"alerts set {app_name}/jbo --behind 1h").failed_with("Did you mean 'job'")
        assert tickwell(f"alerts set {app_name} --channel nope").failed_with("no channel 'nope'")
        assert tickwell(f"alerts mute {app_name} noisy").failed_with("running-long", 2)
        assert tickwell("alerts mute ''").failed_with("Name an app", 2)
        tickwell(f"alerts reset {app_name}/job")
        assert "example.com" not in tickwell(f"alerts rules -a {app_name}").out


def test_a_channel_is_added_and_tested(tickwell, app_name):
    with Webhook() as hook:
        assert tickwell(f"alerts add-channel {app_name} {hook.url} --only-when-named").code == 0
        assert tickwell(f"alerts test {app_name}").code == 0 and len(hook.messages) == 1
        hook.status = 403
        assert tickwell(f"alerts test {app_name}").failed_with("403")
        listed = tickwell("alerts channels").out
        assert hook.address in listed and "403" in listed
        assert tickwell(f"alerts delete-channel {app_name}").code == 0
        assert "s3cret" not in listed + tickwell("audit --json").out


@pytest.mark.parametrize(
    ("program", "job"), [("tickwell_admin executor", "job"), ("tickwell", "apart")]
)
def test_an_executor_logs_json_with_the_run(node, app_name, processes, tmp_path, program, job):
    (tmp_path / "logs_json.py").write_text(APP.format(name=app_name))
    command = [sys.executable, "-m", *program.split(), "logs_json:app", "--log-format", "JSON"]
    executor = processes.run(command, env=node.client_env, cwd=tmp_path)
    wait_until(lambda: "is connected" in executor.output, 40)
    (run,) = node.api.Submit(app=app_name, submissions=[{"job": job}]).runs
    node.api.WaitRun(run={"id": run.run_id})
    records = [json.loads(line) for line in executor.output.splitlines()]
    (record,) = (each for each in records if each["logger"] == "shop")
    wanted = {"message": "Charged\n张三", "cents": 42, "run_id": run.run_id, "level": "info"}
    assert record.items() >= wanted.items()


def test_an_unknown_log_format_is_refused(tickwell):
    assert tickwell("executor shop:app --log-format xml").failed_with("Use text or json", 2)


def test_any_record_is_one_line_of_json():
    error = ValueError("\x1b\u2028\ud800")
    odd = {
        "msg": "%s",
        "args": (error,),
        "exc_info": (ValueError, error, None),
        "nan": float("nan"),
    }
    (line,) = JsonFormatter().format(logging.makeLogRecord(odd | {"levelname": "X"})).splitlines()
    record = json.loads(line.encode())
    assert (record["message"], record["nan"]) == (str(error), "nan") and record["exception"]
