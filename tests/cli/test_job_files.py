"""`tickwell jobs export` and `tickwell apply`."""

import json
import sys
from pathlib import Path

import pytest

from tickwell import Script

JOBS = """\
x-usual: &usual
  zone: Europe/Oslo
  timeout: 1h
calendars:
  office: {country: NO, days_off: [2030-12-24..2030-12-31]}
jobs:
  backup:
    declared: {cron: 0 2 1 1 *, zone: UTC, timeout: 1h, limit: 1, was: dump}
    timeout: null
    end: 2090-01-01
  tidy:
    <<: *usual
    Fixed-Delay: 010
    calendar: office
    language: python
    script: |
      print("名")
    arguments: {at: 12:30, zip: 010, country: no, day: 2030-01-01, n: 1.5, on: true, id: "7"}
    paused: yes
"""


@pytest.fixture
def apply(tickwell, app_name):
    def run(text, flags=f"--app {app_name}"):
        Path("jobs.yaml").write_text(text, encoding="utf-8")
        return tickwell(f"apply jobs.yaml {flags}")

    return run


def test_a_file_means_what_it_looks_like(apply, client):
    assert "would change 2 jobs and 1 calendar" in apply(JOBS, f"-a {client.app} --dry-run").out
    assert client.calendars() == {}
    assert apply(JOBS).out.endswith("Changed 2 jobs and 1 calendar.\n")
    tidy = client.job("tidy")
    assert (tidy.fixed_delay.seconds, tidy.zone, tidy.paused) == (10, "Europe/Oslo", True)
    assert tidy.script == Script('print("名")\n', "python")
    assert json.dumps(list(tidy.arguments.values())) == (
        '["12:30", "010", "no", "2030-01-01", 1.5, true, "7"]'
    )
    assert client.calendars()["office"].country == "NO"
    assert apply(JOBS).out == "No change.\n"
    assert "timeout: none -> 1h  (as declared)" in apply(JOBS.replace("timeout: null", "")).out

    assert apply("jobs: {bakup: {paused: true}}").failed_with("Did you mean 'backup'?", 2)
    assert apply("jobs: {tidy: {paused: true}}").failed_with("nothing to run", 2)
    assert apply("jobs: {backup: {every: null}}").failed_with("It has a cron", 2)
    assert apply("calendars:\n  odd: {country: XX}").failed_with("line 2: Calendar 'odd'", 2)
    apply("jobs: {backup: {zone: Asia/Tokyo}}")
    assert client.job("backup").overrides == {"cron": "0 2 1 1 *", "zone": "Asia/Tokyo"}


@pytest.mark.parametrize("form", ["", "--json"])
def test_an_export_carries_jobs_to_another_environment(apply, tickwell, node, app_name, form):
    more = "  early: {declared: null, limit: 1}\n  off: {declared: {every: 1h}, every: null}\n"
    assert apply(JOBS + more).code == 0
    other = f"{app_name}2"
    exported = tickwell(f"jobs export -a {app_name} {form}").out.replace(app_name, other)
    assert apply(exported, "").code == 0
    assert apply(exported, "").out == "No change.\n"
    assert tickwell(f"jobs export -a {other} {form}").out == exported

    def stored(app):
        jobs = node.api.ListJobs(app=app).jobs
        return [(j.definition, j.declared, j.overridden, j.paused, j.former_names) for j in jobs]

    assert stored(other) == stored(app_name)


def test_code_is_applied_as_declarations(apply, tickwell, client, monkeypatch):
    apply(JOBS)
    monkeypatch.setattr("sys.path", [*sys.path])
    Path(f"{client.app}.py").write_text(
        f"from tickwell import App\napp = App({client.app!r})\n"
        "app.job(lambda: None, name='save', was=['backup', 'dump'], timeout='2h')"
    )
    out = tickwell(f"apply {client.app}:app").out
    assert "name: backup -> save" in out
    assert "timeout: 1h -> 2h  (declared, under the override)" in out
    assert client.job("save").overrides.keys() == {"timeout", "end"}
    assert tickwell(f"apply {client.app}.py").out == "No change.\n"


def test_only_an_administrator_exports_a_program(apply, tickwell, node, app_name):
    apply(JOBS)
    export = f"jobs export -a {app_name} --token {node.token_for(f'{app_name}:operate')}"
    assert tickwell(export).failed_with(f"program of {app_name}/tidy")
    assert "declared:" in tickwell(f"{export} backup").out


def test_json_as_other_programs_write_it(apply, client):
    Path("tidy.sh").write_text("true\n")
    job = {"name": "tidy", "description": "😀", "script_file": "tidy.sh", "limit": 2.0}
    apply(json.dumps({"jobs": [job]}, indent="\t"))
    tidy = client.job("tidy")
    assert (tidy.description, tidy.script, tidy.limit) == ("😀", Script("true\n", "shell"), 2)


@pytest.mark.parametrize(
    ("lines", "says"),
    [
        ("cron: */5 * * * *", "line 5: this is not YAML"),
        ("cron: @daily", "put the value in quotes"),
        ("cron: 0 25 * * *\n    zone: UTC", "line 5: Job 'bad': cron '0 25 * * *'"),
        ("timout: 1h", "line 5: Job 'bad': 'timout' is not an option of a job. Did you mean"),
        ("limit: 1\n    timeout: 12:30", "line 6: Job 'bad': timeout '12:30' is not a duration"),
        ("limit: 1\n    limit: 2", "line 6: 'limit' is on line 5 too"),
        ("limit: 1\n  good: {}", "line 6: 'good' is on line 2 too"),
        ("timeout:", "line 5: Job 'bad': timeout is blank"),
        ("arguments: {n: 12345678901234567.89}", "line 5: Job 'bad': arguments have the number"),
        ("limit: [1]", "line 5: Job 'bad': limit is ['1']"),
        ("after: god", "line 5: Job 'bad': after names 'god'"),
        ("command: ! grep x", "line 5: a value starts with '!'"),
        ("limit:\xa01", "Line 5 has a no-break space"),
        ("limit: 1\n```", "Line 6 starts with ```"),
        ("arguments: {n: NaN}", "line 5: Job 'bad': arguments have NaN"),
        ("paused: maybe", "line 5: Job 'bad': paused is 'maybe'"),
        ("declared:\n      every: soon", "line 6: Job 'bad': every 'soon'"),
        ("arguments: &a {x: *a}", "an alias contains itself"),
        ("", "line 4: job 'bad' is empty"),
    ],
)
def test_one_bad_job_applies_none_and_names_its_line(apply, node, app_name, lines, says):
    refused = apply(f"jobs:\n  good:\n    command: ls\n  bad:\n    {lines}\n")
    assert refused.failed_with(says, 2), refused.err
    assert not node.api.ListJobs(app=app_name).jobs


def test_a_file_for_several_apps_is_checked_whole_first(apply, node, app_name):
    text = f"app: {app_name}\njobs: {{a: {{command: ls}}}}\n---\napp: {app_name}2\n"
    assert apply(text + "jobs: {a: {after: b}}", "").failed_with("line 5", 2)
    assert not node.api.ListJobs(app=app_name).jobs
    assert apply(text).failed_with("Change one of them", 2)
