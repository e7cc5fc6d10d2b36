"""`tickwell import crontab`, and with it what both importers share."""

import io
import random

import pytest

from tests.importing.reports import jobs_in, outcomes, said

CRONTAB = """\
# Nightly backup
30 2 * * * /opt/backup.sh --all
0 * * * * /opt/backup.sh --logs
@daily cd /srv && php artisan report:send
"""


@pytest.fixture
def imports(tickwell, app_name, tmp_path):
    def run(text, flags="", code=0, file="web1"):
        (path := tmp_path / file).write_bytes(text.encode())
        ran = tickwell(
            f"import crontab {path} --app {app_name} --zone Europe/Berlin --json {flags}"
        )
        assert ran.code == code, ran
        return ran.json

    return run


def test_jobs_start_paused_and_are_resumed_and_paused_together(imports, tickwell, node, app_name):
    names = ["backup", "backup_2", "artisan-report-send"]
    assert outcomes(imports(CRONTAB, "--dry-run")) == dict.fromkeys(names, "created")
    assert not jobs_in(node, app_name)
    assert outcomes(imports(CRONTAB)) == dict.fromkeys(names, "created")
    tickwell(f"jobs create {app_name}/own --command true --every 1h")

    def paused():
        return {name for name, job in jobs_in(node, app_name).items() if job.paused}

    assert tickwell(f"import resume -a {app_name} --dry-run").code == 0
    assert paused() == set(names)
    assert tickwell(f"import resume crontab -a {app_name}").out == "Resumed 3 of 3 imported jobs.\n"
    assert not paused()
    assert tickwell(f"import pause xxl-job -a {app_name}").failed_with("sources are crontab:web1")
    tickwell(f"import pause crontab:web1 -a {app_name}")
    assert paused() == set(names)


def test_importing_again_follows_moved_and_edited_lines(imports, node, app_name):
    imports(CRONTAB, "--start")
    edited = """\
5 5 * * * /opt/backup.sh --new
@daily cd /srv && php artisan report:send --quiet
15 * * * * /opt/backup.sh --logs
# Nightly backup
30 2 * * * /opt/backup.sh --all
"""
    assert list(outcomes(imports(edited)).items()) == [
        ("backup_3", "created"),
        ("artisan-report-send", "updated"),
        ("backup_2", "updated"),
        ("backup", "unchanged"),
    ]
    assert [name for name, job in jobs_in(node, app_name).items() if job.paused] == ["backup_3"]
    assert set(outcomes(imports(edited.replace("\n", "\r\n"))).values()) == {"unchanged"}
    assert "created" not in outcomes(imports(edited, file="renamed")).values()


def test_jobs_that_another_users_executor_would_take_are_reported(imports, app_name):
    mine, system = "@daily /opt/mine.sh", "@daily root /opt/theirs.sh"
    assert "name no user" not in str(imports(mine))
    assert list(said(imports(system, file="system"), "name no user")) == [f"{app_name}/mine"]
    assert "name no user" not in str(imports(mine, "--label user=deploy"))


def test_shuffled_lines_keep_their_jobs(imports):
    lines = [f"{n % 3} 1 * * * /opt/job{n % 4}.sh {n % 5}" for n in range(70)]  # Some are twins.
    first = imports("\n".join(lines))
    random.Random(1).shuffle(lines)
    assert outcomes(imports("\n".join(lines))) == dict.fromkeys(outcomes(first), "unchanged")


def test_a_removed_line_is_reported_and_not_resumed(imports, tickwell, node, app_name):
    imports(CRONTAB)
    imports("0 0 1 * * /opt/backup.sh --other-machine", file="web2")
    report = imports(CRONTAB.replace("0 * * * *", "#"))
    assert list(said(report, "no longer gives")) == [f"{app_name}/backup_2"]
    left = tickwell(f"import resume -a {app_name} --json").json["left_paused"]
    assert left == [f"{app_name}/backup_2"] and jobs_in(node, app_name)["backup_2"].paused


def test_edits_made_in_tickwell_outlast_imports(imports, tickwell, node, app_name):
    imports(CRONTAB)
    tickwell(f"jobs edit {app_name}/backup --timeout 1h --description Mine")
    for hour in (3, 4):
        report = imports(CRONTAB.replace("30 2", f"30 {hour}"))
        assert said(report, "were kept") == {"line 2": "description, timeout"}
        now = jobs_in(node, app_name)["backup"].definition
        assert (now.schedule.cron, now.timeout_us) == (f"30 {hour} * * *", 3600e6)
    imports(CRONTAB, "--overwrite")
    assert jobs_in(node, app_name)["backup"].definition.timeout_us == 0


def test_a_job_that_was_not_imported_is_never_touched(imports, tickwell, node, app_name):
    tickwell(f"jobs create {app_name}/backup --command true")
    assert list(outcomes(imports("@daily /opt/backup.sh"))) == ["backup_2"]
    assert jobs_in(node, app_name)["backup"].definition.program.command == "true"


@pytest.mark.parametrize("flags", ["", "--dry-run"])
def test_bad_entries_stop_no_other(imports, flags):
    lines = [f"{61 if n % 7 in (0, 1) else 1} * * * * /opt/job{n}" for n in range(30)]
    report = imports("\n".join([*lines, "CRON_TZ=Mars/Base", "@daily /opt/far"]), flags, code=1)
    refused = said(report, "refused these")
    assert "minute '61'" in refused["line 8"] and "Mars/Base" in refused["line 32"]
    assert len(refused) == 11 and len(report["jobs"]) == 20


def test_a_zone_is_never_guessed(tickwell, node, app_name, monkeypatch):
    def imports(text, flags=""):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        return tickwell(f"import crontab - -a {app_name} {flags}")

    assert imports("*/5 * * * * ./a\n0 2 * * * ./b").failed_with("line 2: when `0 2 * * *`", 2)
    assert imports("0 2 * * * ./b", "--zone CST").failed_with("ambiguous", 2)
    assert imports("# Nothing\n").failed_with("has no entries", 2)
    assert not jobs_in(node, app_name)
    assert imports("*/5 * * * * ./a\nCRON_TZ=UTC\n0 2 * * * ./b").code == 0


def test_mailto_becomes_the_jobs_recipients(imports, node, app_name):
    imports("MAILTO=ops@example.com\n@daily ./a")
    rule = {"app": app_name, "job": "a", "emails": ["ops@example.com", "ann@example.com"]}
    assert [
        list(each.emails) for each in node.api.ListAlertRules(app=app_name).rules if each.job
    ] == [["ops@example.com"]]
    node.api.PutAlertRules(rules=[rule])
    imports("MAILTO=ops@example.com\n@daily ./a")
    assert list(node.api.ListAlertRules(app=app_name).rules[-1].emails) == rule["emails"]


def test_a_long_report_stays_short_and_inert(tickwell, app_name, tmp_path):
    (path := tmp_path / "many").write_text("@daily ./a\x1b[2J &\n" * 60 + "\x1b[2J")
    command = f"import crontab {path} -a {app_name} --zone UTC --dry-run"
    short, full = tickwell(command).out, tickwell(f"{command} --all").out
    assert (
        short.count("\n") < 15 and "and 48 more" in short and "60 created, 1 not imported" in short
    )
    assert "line 60" in full and "\x1b" not in short + full


def test_an_executor_runs_an_entry_as_its_user(
    imports, tickwell, node, app_name, processes, tmp_path
):
    imports(f"HOME={tmp_path}\nTO=the world\n@yearly root cat; echo $TO $PWD%Hello", "--start")
    processes.executor(node, "--app", app_name, "--allow-scripts", "--label", "user=root")
    run = tickwell(f"jobs trigger {app_name}/cat --wait --json").json
    assert tickwell(f"logs {run['id']}").out == f"Hello\nthe world {tmp_path}\n"
