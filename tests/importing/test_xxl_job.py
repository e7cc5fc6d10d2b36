"""`tickwell import xxl-job`, from a real database through an account that may only read it."""

import json
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from tests.importing import xxl_database
from tests.importing.reports import jobs_in, outcomes, said
from tickwell.v1 import accounts_pb2 as accounts
from tickwell.v1 import types_pb2 as pb
from tickwell_admin.xxl_job.importer.address import connection_to
from tickwell_admin.xxl_job.importer.clock_changes import changing_hours

pytestmark = pytest.mark.xdist_group("mariadb")

UNSCHEDULED = {"schedule_type": "NONE", "trigger_status": 0}


@pytest.fixture
def database(mariadb_server, app_name):
    mariadb_server.start()

    def create(jobs, release="2.5", **rows):
        rows.setdefault("groups", [{"app_name": app_name}, {"app_name": f"{app_name}-other"}])
        return xxl_database.create(mariadb_server, release, jobs=jobs, **rows)

    return create


@pytest.fixture
def imports(tickwell):
    def run(url, flags="", code=0, zone="Asia/Shanghai"):
        ran = tickwell(f"import xxl-job --from {url} --zone {zone} --json {flags}")
        assert ran.code == code, ran
        return ran.json

    return run


@pytest.mark.parametrize(
    ("release", "python"),
    [
        ("2.2", pb.LANGUAGE_PYTHON2),
        ("2.5", pb.LANGUAGE_PYTHON2),
        ("3.2", pb.LANGUAGE_PYTHON),
        ("3.5", pb.LANGUAGE_PYTHON),
    ],
)
def test_each_schema_is_read(release, python, database, imports, node, app_name):
    job = {"job_desc": "同步 订单（夜间）🙂", "author": "张三", "schedule_conf": "0 30 2 ? * 2"}
    script = {"job_desc": job["job_desc"], "glue_type": "GLUE_PYTHON", "glue_source": "pass"}
    imports(database([job | {"id": 7}, script | {"id": 8}], release))
    jobs = jobs_in(node, app_name)
    assert list(jobs) == ["同步-订单-夜间-7", "同步-订单-夜间-8"]
    bean, glue = jobs.values()
    assert bean.paused and bean.definition.description.startswith("同步 订单（夜间）🙂 (张三) [")
    assert bean.schedule_words == "At 02:30, on Monday (Asia/Shanghai)"
    assert bean.definition.misfire.policy == pb.MISFIRE_POLICY_SKIP
    assert glue.definition.program.script.language == python


def test_policies_keep_their_meaning(database, imports, node, app_name):
    soon = (int(datetime.now(UTC).timestamp()) + 1234) * 1000
    first = {
        "executor_param": 'a "b"\n中',
        "executor_route_strategy": "ROUND",
        "executor_block_strategy": "DISCARD_LATER",
        "executor_timeout": 30,
        "executor_fail_retry_count": 2,
        "misfire_strategy": "FIRE_ONCE_NOW",
    }
    second = {"executor_route_strategy": "SHARDING_BROADCAST", "executor_block_strategy": None}
    second |= {"schedule_type": "FIX_RATE", "schedule_conf": "86400", "trigger_next_time": soon}
    report = imports(database([first, second]), "--start")
    one, two = jobs_in(node, app_name).values()
    one.definition.ClearField("description")
    assert json.loads(one.definition.arguments_json) == {"param": 'a "b"\n中'}
    assert one.definition == pb.JobDefinition(
        schedule={"cron": "0 0 5 * * ?", "zone": "Asia/Shanghai"},
        handler="demoJobHandler",
        arguments_json=one.definition.arguments_json,
        route="ROUTE_ROUND_ROBIN",
        overlap={"policy": "OVERLAP_POLICY_SKIP"},
        timeout_us=30_000_000,
        retry={"attempts": 3, "delays_us": [10_000_000]},
        misfire={"policy": "MISFIRE_POLICY_ONCE", "grace_us": 5_000_000},
    )
    assert two.definition.shards.broadcast and two.definition.retry.attempts == 1
    assert two.definition.overlap.policy == pb.OVERLAP_POLICY_QUEUE
    assert two.next_tick_at_us == soon * 1000
    assert list(said(report, "across executors")) == list(said(report, "DISCARD")) == ["job 1"]


def test_importing_again_follows_the_source(
    database, imports, tickwell, node, app_name, mariadb_server
):
    rate = {"schedule_type": "FIX_RATE", "schedule_conf": "600", "trigger_next_time": 10**12}
    url = database([{}, {"trigger_status": 0}, UNSCHEDULED, rate])
    imports(url)
    assert "Resumed 3 of 4" in tickwell(f"import resume xxl-job -a {app_name}").out
    mariadb_server.execute(
        "UPDATE xxl_job_info SET job_desc = 'Renamed', executor_timeout = 9 WHERE id = 1",
        "UPDATE xxl_job_info SET trigger_next_time = trigger_next_time + 600000",
        url=f"mysql://host/{url.rpartition('/')[2]}",
    )
    assert list(outcomes(imports(url)).values()) == ["updated", *["unchanged"] * 3]
    jobs = jobs_in(node, app_name)
    assert [name for name, job in jobs.items() if job.paused] == ["A-job-2"] and len(jobs) == 4
    assert jobs["A-job-1"].definition.timeout_us == 9e6


def test_children_of_every_kind(database, imports, node, app_name):
    url = database(
        [
            {"child_jobid": "2, 3,4,99,5,,8"},
            UNSCHEDULED | {"child_jobid": "6"},
            {"trigger_status": 0},
            {"child_jobid": "7"},
            {"job_group": 2, "executor_block_strategy": "COVER_EARLY"},
            UNSCHEDULED | {"child_jobid": "2,3"},
            UNSCHEDULED,
            UNSCHEDULED | {"executor_handler": "a\0b", "child_jobid": "9"},
            UNSCHEDULED,
        ]
    )
    rehearsal, report = imports(url, "--dry-run", code=1), imports(url, "--start", code=1)
    assert rehearsal | {"dry_run": False} == report
    jobs = jobs_in(node, app_name)
    follows = {
        name[6:]: [parent[6:] for parent in job.definition.after.jobs] for name, job in jobs.items()
    }
    assert follows == {
        "1": [],
        "2": ["1"],
        "3": ["1", "6"],
        "4": [],
        "4.after": ["1"],
        "6": ["2"],
        "7": ["4", "4.after"],
        "9": [],
    }
    assert jobs["A-job-3"].definition.after.any and not any(job.paused for job in jobs.values())
    assert said(report, "does not exist") == {"job 1": "'99'"}
    abroad = jobs_in(node, f"{app_name}-other")["A-job-5.after"]
    assert abroad.definition.after.jobs == [f"{app_name}/A-job-1"]
    assert list(said(report, "waits its turn")) == ["job 5"]
    assert said(report, "leads back") == {"job 6": "job 2"}
    assert said(report, "only as children") == {"job 3": "0 0 5 * * ?"}
    assert said(report, "as that was not imported") == {"job 9": "job 8"}
    assert set(outcomes(imports(url, code=1)).values()) == {"unchanged"}


def test_a_stopped_child_that_loses_its_parent_does_not_start_ticking(
    database, imports, node, app_name, mariadb_server
):
    imports(url := database([{"child_jobid": "2"}, {"trigger_status": 0}]), "--start")
    source = f"mysql://host/{url.rpartition('/')[2]}"
    mariadb_server.execute("UPDATE xxl_job_info SET child_jobid = ''", url=source)
    imports(url)
    child = jobs_in(node, app_name)["A-job-2"]
    assert child.paused and child.definition.schedule.cron


def test_addresses_listed_by_hand(database, imports, app_name):
    by_hand = {"address_type": 1, "address_list": "http://b:1,http://a:1"}
    mixed = {"app_name": f"{app_name}-mixed"}
    groups = [by_hand | {"app_name": app_name}, mixed, by_hand | mixed]
    report = imports(database([{}], groups=groups), "--dry-run")
    flag = f"--executor {app_name}=http://b:1,http://a:1"
    assert said(report, "Give the bridge") == {"group 1": flag}
    assert list(said(report, "sorted order")) == ["group 1"]
    assert list(said(report, "whichever executors register")) == ["group 3"]


def test_a_child_may_have_more_parents_than_a_job_can(database, imports, node, app_name):
    imports(database([UNSCHEDULED, *[{"child_jobid": "1"}] * 40]))
    jobs = jobs_in(node, app_name)
    assert [len(jobs[name].definition.after.jobs) for name in ("A-job-1", "A-job-1.after")] == [
        32,
        8,
    ]


def test_a_script_brings_its_history(database, imports, node, app_name):
    history = [
        {"job_id": 1, "glue_source": f"echo {n}", "glue_remark": f"第{n}版"} for n in (1, 2, 3)
    ]
    url = database([{"glue_type": "GLUE_SHELL", "glue_source": "echo 3"}], history=history)
    imports(url, "--start")
    imports(url)
    versions = node.api.ListJobVersions(app=app_name, job="A-job-1").versions
    assert [(each.values.program.script.source, each.note) for each in versions] == [
        (f"echo {n}", f"Imported from XXL-JOB, saved 2024-03-01 09:00:00: 第{n}版")
        for n in (3, 2, 1)
    ]
    assert [each.values.HasField("schedule") for each in versions] == [True, False, False]


def test_what_cannot_be_carried_over_is_reported_by_id(database, imports, node, app_name):
    jobs = [
        {"schedule_conf": "0 0 0 30 2 ?"},
        {"schedule_conf": "0 0/0 2 ? * MON-FRI/2"},
        {"schedule_type": "FIX_DELAY", "schedule_conf": "5"},
        {"job_group": 9},
        {"executor_handler": None},
        {"glue_type": "GLUE_RUBY"},
        {"glue_type": "GLUE_SHELL", "glue_source": "#" * 300_000},
        {
            "alarm_email": "a@example.com，b@example.com; nobody",
            "executor_handler": "httpJobHandler",
        },
    ]
    groups = [{"app_name": app_name, "address_type": 1, "address_list": "http://10.0.0.1:9999/"}]
    report = imports(database(jobs, groups=groups), code=1, zone="Europe/Berlin")
    assert list(jobs_in(node, app_name)) == ["A-job-1", "A-job-2", "A-job-3", "A-job-8"]
    assert "never fires" in said(report, "refused these schedules")["job 1"]
    assert said(report, "as they ran")["job 2"].endswith(" is 0 0 2 ? * MON-FRI")
    for words, job in [
        ("clock changes", 2),
        ("could not run", 3),
        ("no longer exists", 4),
        ("no handler", 5),
        ("run mode", 6),
        ("refused these.", 7),
        ("not e-mail", 8),
        ("--allow-stock-handlers", 8),
    ]:
        assert list(said(report, words)) == [f"job {job}"]
    assert said(report, "by hand") == {"group 1": f"--executor {app_name}=http://10.0.0.1:9999/"}
    (rule,) = (each for each in node.api.ListAlertRules(app=app_name).rules if each.job)
    assert (rule.job, rule.emails) == ("A-job-8", ["a@example.com", "b@example.com"])


def test_users_get_links_once_and_nobody_gains_rights(database, imports, node, app_name):
    boss, ann, old = (f"{name}-{app_name}" for name in ("boss", "ann", "old"))
    node.api.CreateUser(name=old, roles={app_name: accounts.ROLE_VIEWER})
    users = [{"username": boss.upper(), "role": 1}, {"username": ann, "permission": "1,7"}]
    users += [{"username": old, "role": 1}, {"username": "<b>"}]
    url = database([{}], users=users)
    assert [each["link"] for each in imports(url, "--dry-run")["users"]] == [None, None]
    report = imports(url)
    links = {each["name"]: each["link"] for each in report["users"]}
    secret = links[ann].rpartition("/")[2]
    session = node.api.RedeemLink(secret=secret, password="a new password of hers").session
    assert dict(session.user.roles) == {app_name: accounts.ROLE_OPERATOR}
    assert dict(node.api.GetUser(name=boss).user.roles) == {"*": accounts.ROLE_ADMIN}
    assert dict(node.api.GetUser(name=old).user.roles) == {app_name: accounts.ROLE_VIEWER}
    assert list(said(report, "exist already")) == [f"user {old}"]
    assert list(said(report, "refused these users")) == ["user <b>"]
    assert imports(url)["users"] == []
    for name in (boss, ann, old):  # Other tests share the node.
        node.api.DeleteUser(name=name)


def test_one_group_at_a_time(database, imports, tickwell, node, app_name):
    url = database([{"child_jobid": "2"}, {"job_group": 2, "trigger_status": 0}])
    report = imports(url, f"--group {app_name}")
    assert list(outcomes(report)) == ["A-job-1"] and "only as children" not in str(report)
    assert said(report, "another group") == {"job 1": f"job 2, of {app_name}-other"}
    assert list(outcomes(imports(url, f"--group {app_name}-other"))) == ["A-job-2"]
    child = jobs_in(node, f"{app_name}-other")["A-job-2"]
    assert child.definition.after.jobs == [f"{app_name}/A-job-1"]
    ran = tickwell(f"import xxl-job --from {url} --zone UTC --group {app_name}x")
    assert ran.failed_with("Did you mean", 2)


def test_a_source_that_cannot_be_read_says_why_and_keeps_its_password(
    database, tickwell, mariadb_server
):
    url = database([])
    for wrong, words, code in [
        (url.replace("p@ss", "hunter2"), "Access denied", 1),
        (mariadb_server.create_database(), "no table xxl_job_group", 2),
        ("postgresql://a:hunter2@127.0.0.1/b", "not a URL like", 2),
        (f"{url}?sslmode=x", "unknown option", 2),
    ]:
        ran = tickwell(f"import xxl-job --from {wrong} --zone UTC")
        assert ran.failed_with(words, code) and "hunter2" not in ran.err and "p@ss" not in ran.err


def test_a_url_may_be_pasted_from_xxl_jobs_settings():
    url = "jdbc:mysql://a:p%40@db:3307/xxl_job?useUnicode=true&serverTimezone=Asia/Shanghai&useSSL=true"
    given = connection_to(url)
    parts = [given[name] for name in ("user", "password", "host", "port", "database")]
    assert parts == ["a", "p@", "db", 3307, "xxl_job"] and given["ssl"]


@pytest.mark.parametrize(
    ("zone", "hours"),
    [("Asia/Shanghai", set()), ("America/New_York", {1, 2}), ("America/Santiago", {23, 0})],
)
def test_the_hours_in_which_a_clock_changes(zone, hours):
    assert changing_hours(ZoneInfo(zone), datetime(2022, 1, 1, 7, 41, tzinfo=UTC)) == hours
