"""Making and changing jobs, apps and calendars from the command line."""

import asyncio
import re
import shlex
from datetime import date
from pathlib import Path

import pytest

from tests.waiting import wait_until
from tickwell import App, Http, JobSpec, Script, current_run


@pytest.fixture(autouse=True)
def in_own_app(tickwell, app_name, monkeypatch):
    monkeypatch.setenv("TICKWELL_APP", app_name)


def test_every_option_has_a_flag_that_takes_what_is_shown(tickwell):
    shown = {
        "description": "Tidies up.",
        "command": "echo a=b",
        "cron": "0 2 * * *",
        "zone": "Asia/Shanghai",
        "start": "2090-01-01",
        "end": "2091-01-01T09:00:00+08:00",
        "jitter": "1m",
        "misfire": "all grace=5m cap=3",
        "calendar": "days_off=2090-01-01..2090-01-03,2090-02-01 on_day_off=next",
        "arguments": '{"n": 1}',
        "retry": "attempts=3 delays=15s,1m",
        "timeout": "1h",
        "overlap": "queue cap=2",
        "limit": "2",
        "rate": "10/min",
        "route": "hash",
        "labels": "gpu=a100,region=eu",
        "shards": "4",
    }
    flags = shlex.join(word for name, text in shown.items() for word in (f"--{name}", text))
    lines = tickwell(f"jobs create tidy {flags}").out.splitlines()
    assert lines[1:-1] == [f"    {name}: {text}" for name, text in shown.items()]
    assert tickwell("jobs show tidy --json").json["next_tick_at"] == "2090-01-03T18:00:00+00:00"
    assert tickwell(f"jobs edit tidy {flags}").out == "No change.\n"
    assert "after: any_of=tidy" in tickwell("jobs create b --command b --after any_of=tidy").out
    assert "fixed_delay: 1h" in tickwell("jobs create c --command c --fixed-delay 1h --dry-run").out
    assert tickwell("jobs edit tidy --without http").failed_with("It has a command", 2)
    assert tickwell("jobs edit tidy --without command").failed_with("nothing to run", 2)
    assert tickwell("jobs reset tidy command").failed_with("nothing to run", 2)
    assert tickwell("""jobs edit tidy --arguments '{"n": 1.10}'""").failed_with("as 1.1.", 2)
    assert tickwell("jobs create no_such_app/d --handler d").failed_with("There is no app")
    assert tickwell("runs retry --all --app ''").failed_with("empty", 2)
    assert tickwell("jobs delete tidy").failed_with("'b'")
    assert tickwell("jobs delete b").code == 0
    assert [job["name"] for job in tickwell("jobs --json").json] == ["tidy"]


def test_overrides_are_shown_beside_what_is_declared(tickwell, client, monkeypatch):
    monkeypatch.setenv("TICKWELL_TIMEOUT", "30s")  # That of --wait, and not the job's.
    client.apply_jobs(
        [JobSpec("work", declared={"cron": "0 2 1 1 *", "zone": "UTC", "timeout": 60})]
    )
    edited = tickwell("jobs edit work --cron '0 3 1 1 *' --without timeout").out
    assert "cron: 0 2 1 1 * -> 0 3 1 1 *  (override)" in edited
    shown = tickwell("jobs show work").out
    assert re.search(r"timeout +none  \(override; declared: 1m\)", shown)
    assert re.search("state +no executor", shown)
    assert "timeout: none -> 1m  (as declared)" in tickwell("jobs reset work timeout").out

    backfill = "jobs backfill work --from 2020-01-01 --to 2021-01-01"
    ticks = "Wed 2020-01-01 03:00:00 UTC\nFri 2021-01-01 03:00:00 UTC\n"
    assert tickwell(f"{backfill} --dry-run").out == ticks
    assert tickwell(backfill).out.startswith("Made 2 runs")
    assert tickwell("jobs delete work").code == 1
    assert tickwell("jobs delete work --force").code == 0


def test_scripts_have_diffs_and_versions(tickwell, client):
    Path("tidy.py").write_bytes(b"\xef\xbb\xbfprint(1)\r\nprint(2)\r\n")
    tickwell("jobs create tidy --script tidy.py")
    first = Script("print(1)\nprint(2)\n", "python")
    assert client.job("tidy").script == first
    Path("tidy").write_text("print(1)\nprint(3)\n")
    diff = "     print(1)\n    -print(2)\n    +print(3)\n"
    assert diff in tickwell("jobs edit tidy --script tidy -m 'Count on'").out
    assert re.match(r"Version 2, .*: Count on\n", versions := tickwell("jobs versions tidy").out)
    assert diff in versions
    tickwell("jobs rollback tidy 1")
    assert client.job("tidy").script == first
    assert tickwell("jobs create other --script tidy").failed_with("language", 2)


def test_a_request_keeps_the_parts_that_are_not_edited_and_hides_its_headers(tickwell, client):
    url = "http://me:s3cret@127.0.0.1:1/?a=b"
    made = tickwell(f"jobs create ping --http {url} -H 'Authorization: s3cret' -H 'X-Old: 1'")
    tickwell("jobs edit ping --method put -H x-old:")
    assert client.job("ping").http == Http(url, method="PUT", headers={"Authorization": "s3cret"})
    assert "s3cret" not in made.out + tickwell("jobs show ping").out
    move = "jobs edit ping --http http://127.0.0.1:2/"
    assert tickwell(move).failed_with("would be sent the header Authorization", 2)
    assert tickwell(f"{move} -H authorization:").code == 0


def test_shards_progress_and_kill(tickwell, node, app_name):
    app = App(app_name, url=node.address, token=node.token)

    @app.job(shards=2, arguments={"table": "orders"})
    async def copy(table: str):
        current_run().progress(0.29, table)
        await asyncio.Event().wait()

    with app.executor(drain=0, labels={"disk": "ssd"}):
        wait_until(lambda: tickwell("jobs --json").json)
        whole = tickwell("jobs trigger copy --json").json["id"]
        assert "disk=ssd" in tickwell("status").out
        wait_until(lambda: tickwell(f"runs {whole}").out.count("29%, orders") == 2, interval=0.1)
        assert tickwell(f"runs kill {whole}").code == 0
        assert re.search("shards +2 cancelled", tickwell(f"runs wait {whole}").out)
    assert tickwell(f"runs kill {whole}").code == 1


def test_apps(tickwell, app_name):
    assert tickwell(f"apps pause {app_name}").failed_with("There is no app")
    tickwell(f"apps set {app_name} --new-schedules paused")
    assert "It is paused." in tickwell("jobs create a --command a --every 1h").out
    tickwell(f"apps pause {app_name}")
    assert re.search(f"{app_name} +paused +paused", tickwell("apps").out)
    assert "Its app is paused." in tickwell("jobs resume a").out
    assert tickwell(f"apps resume {app_name} --json").json["paused"] is False


def test_calendars(tickwell, app_name):
    tickwell("calendars put office --days-off 2030/1/2,2030-01-03..2030-01-04")
    assert "2030-01-02..2030-01-04" in tickwell("calendars show office").out
    assert re.search(f"{app_name}/office +3 +0 +2030-01-04", tickwell("calendars").out)
    preview = "cron '0 9 * * *' -z UTC --calendar office --after 2030-01-02 -n 1 --json"
    assert tickwell(preview).json["ticks"] == ["2030-01-05T09:00:00+00:00"]
    changed = tickwell("calendars put office --days-off 2030-01-02").out
    assert "- days_off: 2030-01-03, 2030-01-04" in changed
    assert tickwell("calendars show ofice").failed_with("Did you mean 'office'")
    assert tickwell("calendars delete office").code == 0


@pytest.mark.parametrize(
    "text",
    [
        "2030-10-01\n2030-10-02 # the second\n\n20301003",
        "\ufeffHolidays, as of 2029\r\nName;Date\r\n国庆 #1;2030/10/1\r\n"
        ";;\r\nx;2030.10.02 00:00\r\ny;2030年10月3日",
        'from,name\n"2030-10-01 to 2030-10-03",National Day\n',
    ],
)
def test_dates_as_people_save_them(tickwell, client, text):
    Path("days.csv").write_bytes(text.encode())
    tickwell("calendars put office --days-off-file days.csv")
    assert client.calendars()["office"].days_off == tuple(date(2030, 10, n) for n in (1, 2, 3))


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("01/02/2030\n2030-01-03", "line 1: '01/02/2030' has no date with the year first"),
        ("2030-01-01\n2030-02-30", "line 2: the date is '2030-02-30'"),
        ("2030-10-01,2030-10-07", "a list or a range"),
        ("date\n", "has no dates"),
    ],
)
def test_dates_are_never_guessed(tickwell, text, says):
    Path("days.csv").write_text(text)
    assert tickwell("calendars put office --days-off-file days.csv").failed_with(says, 2)
