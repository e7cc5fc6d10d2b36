import io
import re
from datetime import UTC, datetime, timedelta

from tickwell import Submission


def test_status(tickwell, node, shop):
    status = tickwell("status --json").json
    assert (status["leader"], status["nodes"][0]["address"]) == (node.address, node.address)
    assert status["epoch"] >= 1
    assert shop.app in [each["app"] for each in status["executors"]]
    assert re.search(rf"{shop.app} +active +\d+/100", tickwell("status").out)


def test_submit_takes_arguments_in_every_form(tickwell, client, node, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO('{"piped": null}'))
    words = """n=42 zip=01234 text='"42"' list=[1] eq=a=b price=1.10 '{"more": true}' -"""
    run = tickwell(f"submit {client.app}/work {words} --json").json
    assert node.api.GetRun(run={"id": run["id"]}).run.arguments_json == (
        '{"n":42,"zip":"01234","text":"42","list":[1],"eq":"a=b","price":1.10,"more":true,'
        '"piped":null}'
    )


def test_submit_takes_every_option(tickwell, client, monkeypatch):
    monkeypatch.setenv("TICKWELL_APP", client.app)
    monkeypatch.setenv("TICKWELL_PRIORITY", "7")
    line = "submit work --key k --at '2090-01-01 09:00 asia/shanghai' --expires 1h --unique-for 1d"
    assert tickwell(line).out.startswith("Made run")
    assert tickwell(line).out.startswith("Kept run")
    assert tickwell(f"{line} --if-exists error").failed_with("Nothing was stored")
    run = client.get("work", key="k")
    assert (run.due_at, run.priority) == (datetime(2090, 1, 1, 1, tzinfo=UTC), 7)
    assert run.expires_at - run.due_at == timedelta(hours=1)
    once = "submit new --accept-undeclared --request-id r --json"
    assert tickwell(once).json == tickwell(once).json


def test_waiting_exits_with_the_outcome(tickwell, shop, client):
    done = tickwell(f"submit {shop.app}/echo n=1 --wait --json")
    assert (done.code, done.json["result"]) == (0, {"n": 1})
    failed = tickwell(f"submit {shop.app}/fail --wait")
    assert failed.code == 1
    assert "Traceback" in failed.out and "RuntimeError: no stock" in failed.out
    waiting = client.submit("work")
    assert tickwell(f"runs wait {waiting.id} --timeout 10ms").failed_with("still waiting")


def test_a_job_needs_its_app_only_if_its_name_is_not_unique(tickwell, client, shop):
    client.submit(client.app, accept_undeclared=True)
    assert tickwell(f"jobs show {client.app} --json").json["app"] == client.app
    assert tickwell(f"jobs show {client.app}x").failed_with(f"Did you mean '{client.app}'")
    client.submit("echo", accept_undeclared=True)
    assert tickwell("submit echo").failed_with("Several apps", 2)


def test_jobs(tickwell, shop):
    report = f"{shop.app}/report"
    assert re.search(rf"{report} +ready +0 9 1 1 \* \(Asia/Shanghai\)", tickwell("jobs").out)
    shown = tickwell(f"jobs show {report}").out
    assert "01-01 09:00:00 +0800 Asia/Shanghai" in shown
    assert "5 attempts, after about 1s, then x2 up to 1h" in shown
    assert tickwell(f"jobs -a {shop.app} pause report --json").json["paused"]
    assert "Its job is paused" in tickwell(f"jobs trigger {report}").err
    assert "Its next tick is" in tickwell(f"jobs resume {report}").out
    assert tickwell(f"jobs trigger {report} --wait --json").json["origin"] == "trigger"


def test_runs_are_listed_and_paged(tickwell, client):
    runs = client.submit_many([Submission("work", key=f"k{n}") for n in range(5)])
    listing = f"runs --job {client.app}/work --state waiting,running --due-from '1h ago' -n 3"
    first = tickwell(listing)
    cursor = first.err.split()[-1]
    second = tickwell(f"{listing} --cursor {cursor} --json").json
    ids = [int(line.split()[0]) for line in first.out.splitlines()[1:]]
    assert ids + [run["id"] for run in second["runs"]] == [run.id for run in reversed(runs)]
    assert second["next_cursor"] is None
    assert tickwell(f"runs -a {client.app} --state failed") == (0, "", "No runs match.\n")


def test_runs_are_changed(tickwell, client):
    run = client.submit("work", key="k")
    assert tickwell(f"runs reschedule {run.id} --delay 3d").code == 0
    assert re.search(r"due +\S+ \S+ \S+ \(in 3d\)", tickwell(f"runs {run.id}").out)
    by_key = f"{client.app}/work --key k"
    assert tickwell(f"runs cancel {by_key} --json").json == {"effect": "cancelled"}
    assert tickwell(f"runs cancel {run.id}")[:2] == (1, f"Run {run.id} has already ended.\n")
    again = tickwell(f"runs retry {by_key} --json").json
    assert tickwell(f"runs show {again['id']} --json").json["retry_of"] == run.id
    assert tickwell(f"runs retry --all -a {client.app} --state cancelled").out == "Retried 1 run.\n"


def test_cron(tickwell):
    out = tickwell("cron '0 0 9 ? * 2' --zone Europe/Berlin --after 2030-03-24 -n 2").out
    assert "Monday" in out
    assert "Mon 2030-03-25 09:00:00 +0100 Europe/Berlin" in out
    assert "Mon 2030-04-01 09:00:00 +0200 Europe/Berlin" in out
    assert len(tickwell("cron '* * * * *' --json").json["ticks"]) == 5


def test_tokens(tickwell, client):
    name = client.app
    secret = tickwell(f"tokens create {name} {name}:view,other:view").out.strip()
    assert tickwell(f"--token {secret} jobs").out.splitlines()[1].startswith(f"{name}/work")
    assert tickwell(f"tokens revoke {name} --json").json["revoked_at"]
    listed = tickwell("tokens").out
    assert f"{name}:view" in listed and secret not in listed


def test_users_text_stays_text(tickwell, shop):
    nasty = "\x1b]0;title\x07\x9b2J\r\u202e"
    talk = shop.submit("talk", {"first": nasty}, key=nasty + "\nforged")
    fail = shop.submit("fail", {"why": nasty})
    for run in talk, fail:
        shop.wait(run, timeout=20)
    for line in (f"runs -a {shop.app}", f"runs {talk.id}", f"runs {fail.id}", f"logs -f {talk.id}"):
        for form in ("", "--json"):
            out = tickwell(f"{line} {form}").out
            assert "title" in out and "\nforged" not in out
            assert not set(out) & set("\x1b\x07\x9b\r\u202e")
    assert tickwell(f"runs {talk.id} --json").json["arguments"] == {"first": nasty}
