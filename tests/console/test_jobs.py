"""Jobs: the form, the script, the history, and the actions."""

import html
import json
import re

import pytest

from tests.waiting import wait_until
from tickwell import Http, Script
from tickwell.options.table import OPTIONS
from tickwell_admin.console.job_options import fields_of_job

EVERYTHING = {
    "description": "Two\nlines",
    "cron": "0 2 * * *",
    "zone": "Asia/Shanghai",
    "start": "2030-01-01",
    "end": "2031-01-01 12:00",
    "jitter": "1m",
    "misfire": "all grace=5m cap=10",
    "calendar": "days_off=2030-10-01..2030-10-07 on_day_off=next",
    "arguments": '{"a": [1, "é"]}',
    "retry": "attempts=8 delay=1s",
    "timeout": "1h 30m",
    "overlap": "allow",
    "limit": "3",
    "rate": "10/min",
    "route": "hash",
    "labels": "region=eu",
    "shards": "4",
}


def value_of(page, name):
    return html.unescape(re.search(f'name="{name}" value="([^"]*)"', page.text)[1])


def error_of(page, name):
    found = re.search(f'id="notes-{name}">\\s*<p class="error"[^>]*>(.*?)</p>', page.text)
    return found and html.unescape(found[1])


def edit(web, client, job, opened=None, **changes):
    path = f"/apps/{client.app}/jobs/{job}/edit"
    shown = value_of(opened or web.get(path), "shown")
    return web.post(path, **{"shown": shown, **json.loads(shown), **changes})


def test_the_form_has_every_option(web):
    page = web.get("/jobs/new")
    assert [name for name in OPTIONS if f'name="{name}"' not in page.text] == []


def test_a_job_with_every_option_is_made_cloned_and_saved_unchanged(web, client):
    request = {"http": "https://example.com/x", "method": "put", "headers": "A: b: c\r\n\r\nD:e"}
    kinds = {"app": client.app, "runs": "http", "timing": "cron"}
    page = web.post("/jobs/new", name="full", every="5s", **kinds, **request, **EVERYTHING)
    assert "Made full." in page.text
    job = client.job("full")
    assert job.options.keys() == {"http", *EVERYTHING}
    assert job.http == Http("https://example.com/x", method="PUT", headers={"A": "b: c", "D": "e"})

    assert "Nothing was changed." in edit(web, client, "full").text
    assert 'value="full_copy"' in web.get("/jobs/new", app=client.app, clone="full").text
    web.post("/jobs/new", app=client.app, name="copy", **fields_of_job(job))
    assert client.job("copy").options == job.options


@pytest.mark.parametrize(
    ("field", "typed", "words"),
    [
        ("cron", "61 * * * *", "61"),
        ("cron", " ", "Fill this in"),
        ("zone", "Asia/Shangai", "Asia/Shanghai"),
        ("timeout", "soon", "not a duration"),
        ("retry", "attempts=0", "1 or more"),
        ("retry", "attempts=99999", "10,000"),
        ("arguments", "[1]", "object"),
        ("end", "31/31/31", "date"),
        ("calendar", "nowhere", "nowhere"),
        ("name", "a b", "not a valid name"),
    ],
)
def test_an_error_is_beside_its_field_and_all_is_kept(web, client, field, typed, words):
    fields = {"app": client.app, "name": "job", "runs": "command", "command": "echo kept"}
    fields |= {"timing": "cron", "cron": "0 2 * * *", "zone": "UTC", field: typed}
    page = web.post("/jobs/new", **fields)
    assert page.status_code == 422 and words in error_of(page, field)
    assert "echo kept</textarea>" in page.text and typed in page.text
    assert client.jobs() == []


def test_an_edit_changes_only_what_was_edited(web, client):
    client.create_job("job", command="true", cron="0 2 * * *", zone="UTC", jitter="1m", limit=2)
    opened = web.get(f"/apps/{client.app}/jobs/job/edit")
    client.edit_job("job", limit=5)
    edit(web, client, "job", opened, timing="every", every="1h", runs="script", script="a\r\nb")
    job = client.job("job")
    assert (job.limit, job.cron, job.options["every"]) == (5, None, "1h")
    assert (job.command, job.script) == (None, Script("a\nb"))
    edit(web, client, "job", timing="", limit="")
    assert client.job("job").options.keys() == {"script"}


def test_an_operator_edits_a_script_job_without_seeing_or_losing_its_script(visitor, client):
    client.create_job("job", script=Script("secret"))
    edit(visitor({client.app: "operator"}), client, "job", timeout="5m")
    assert client.job("job").options == {
        "script": {"source": "secret", "language": "shell"},
        "timeout": "5m",
    }


def test_an_override_is_marked_until_it_is_reset(web, showroom):
    assert "The code says: 1h" in edit(web, showroom, "fail", timeout="2h").text
    assert showroom.job("fail").overrides == {"timeout": "2h"}
    assert "Override" not in web.post("/apps/showroom/jobs/fail/reset", option="timeout").text
    assert showroom.job("fail").overrides == {}


def test_a_script_is_not_saved_over_a_change_that_its_editor_has_not_seen(web, client):
    client.create_job("job", script=Script("one"))
    path = f"/apps/{client.app}/jobs/job/script"
    mine = {"script": "mine", "language": "shell", "save": ""}
    opened = web.get(path)
    client.edit_job("job", script=Script("theirs"))
    warned = web.post(path, digest=value_of(opened, "digest"), **mine)
    assert "Somebody changed" in warned.text and client.job("job").script.source == "theirs"
    web.post(path, digest=value_of(warned, "digest"), **mine)
    assert client.job("job").script.source == "mine"


def test_a_backfill_makes_the_ticks_that_it_showed(web, client):
    client.create_job("job", command="true", cron="0 2 * * *", zone="UTC", paused=True)
    path = f"/apps/{client.app}/jobs/job/backfill"
    assert "not a time" in error_of(web.post(path, **{"from": "then", "before": "now"}), "from")
    shown = web.post(path, **{"from": "2020-03-01", "before": "2020/03/04 00:00 UTC+8"})
    assert "Sun 2020-03-01 02:00:00 UTC" in shown.text and list(client.runs()) == []
    web.post(path, confirmed="", **{name: value_of(shown, name) for name in ("from", "before")})
    assert sorted(run.due_at.day for run in client.runs()) == [1, 2, 3]


def test_a_job_with_waiting_runs_is_deleted_only_by_force(web, client):
    client.create_job("job", command="true")
    run = client.submit("job", delay="1h")
    path = f"/apps/{client.app}/jobs/job/delete"
    assert web.post(path).status_code == 422 and client.get(run).state == "waiting"
    assert "Deleted job." in web.post(path, force="on").text
    assert client.jobs() == [] and client.get(run).state == "cancelled"


def test_jobs_are_searched_and_filtered(web, client):
    client.create_job("backup", command="true", description="Saves the orders", paused=True)
    client.create_job("report", command="true")

    def listed(**query):
        return re.findall(r'id="job-\w+:(\w+)"', web.get("/jobs", app=client.app, **query).text)

    assert listed() == ["backup", "report"]
    assert listed(q="ORDERS") == listed(only="paused") == ["backup"]
    assert listed(q="orders", only="scheduled") == []


def test_a_job_shows_its_dependencies_and_its_run_its_shards(web, showroom):
    assert "which has not run yet" in web.get("/apps/showroom/jobs/load").text
    showroom.wait(showroom.submit("extract"), timeout=60)
    whole = showroom.wait(wait_until(lambda: next(showroom.runs(job="load"), None)), timeout=60)
    graph = web.get("/apps/showroom/jobs/load").text.partition('class="graph"')[2]
    assert re.findall("<title>(.*?)</title>", graph) == ["extract", "load"]
    shards = web.get(f"/runs/{whole.id}").text.partition('class="shards"')[2]
    assert shards.count('class="badge good"') == 3
