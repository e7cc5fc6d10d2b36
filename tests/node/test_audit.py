"""Every change by a person is in the audit trail: who, when, before and after."""

import json

import pytest

from tests.harness import METHODS
from tests.node.people import fresh_name, numbered, person
from tests.node.shop import HOUR, ONCE, refused
from tests.servers import free_port
from tests.waiting import wait_until
from tickwell.v1 import types_pb2 as pb
from tickwell.values.instants import now_us

CHANGING = {name for name, m in METHODS.items() if "request_id" in m.input_type.fields_by_name}
READING = ("Get", "List", "Search", "Count", "Read", "Wait", "Preview", "WhoAmI")
SCRIPT = {"script": {"language": "LANGUAGE_SHELL", "source": "backup --password hunter2"}}


def changes(shop, secret):
    """A request for each method that changes something, in an order in which each does."""
    app, job, user = shop.app, {"app": shop.app, "job": "job"}, {"name": fresh_name()}
    executor = shop.executor({"failing": ONCE})
    failed, _ = shop.submit_many([{"job": "failing"}] * 2)
    executor.finish(executor.take(2), pb.OUTCOME_FAILED)
    later = {"job": "job", "delay_us": HOUR}
    values = {"values": {"schedule": {"every_us": HOUR}}, "set_fields": ["schedule"]}
    yield "ApplyJobs", {"app": app, "edits": [{"job": "job", **values}]}
    yield "Submit", {"app": app, "submissions": [{**later, "key": key} for key in "abc"]}
    yield "RescheduleRun", {"run": {**job, "key": "a"}, "delay_us": 2 * HOUR}
    yield "RescheduleRuns", {"filter": job, "delay_us": 3 * HOUR}
    yield "CancelRun", {"run": {**job, "key": "a"}}
    yield "CancelKeys", {**job, "keys": ["b"]}
    yield "CancelRuns", {"filter": job}
    yield "DismissAlert", {"id": open_alert(shop).id}
    yield "RetryRun", {"run": {"id": shop.wait(failed).id}}
    yield "RetryRuns", {"filter": {**job, "states": [pb.RUN_STATE_CANCELLED]}}
    yield "BackfillJob", {**job, "from_at_us": now_us() - 2 * HOUR, "before_at_us": now_us()}
    for method in ("TriggerJob", "PauseJob", "ResumeJob"):
        yield method, job
    yield "PutAlertRules", {"rules": [{**job, "behind_us": HOUR}]}
    yield "DeleteJob", {**job, "force": True}
    yield "DrainExecutor", {"app": app, "executor": executor.name}
    yield "UpdateApp", {"app": app, "paused": True}
    yield "PutCalendar", {"app": app, "calendar": {"name": "closed"}}
    yield "DeleteCalendar", {"app": app, "name": "closed"}
    yield "UpdateRetention", {"failed_us": 1000 * HOUR}
    yield "UpdateRetention", {"failed_us": 0}
    url = f"json://me:{secret}@127.0.0.1:{free_port()}/{secret}"
    yield "PutAlertChannel", {"name": app, "url": url, "only_when_named": True}
    yield "DeleteAlertChannel", {"name": app}
    yield "CreateToken", {"name": app, "grants": [f"{app}:view"]}
    yield "RevokeToken", {"name": app}
    yield "CreateUser", user
    yield "UpdateUser", {**user, "roles": numbered({app: "viewer"})}
    yield "CreateLink", user
    yield "DeleteUser", user
    yield "ChangePassword", {"new_password": secret}


def open_alert(shop):
    return wait_until(lambda: shop.api.ListAlerts(app=shop.app, job="failing").alerts, 40)[0]


def test_every_method_that_changes_something_is_audited_once_and_without_secrets(lite):
    admin, secret, walked = person(lite.node, {"*": "admin"}), "tidal-pumpkin-ladder", set()

    def trail():
        return list(lite.api.ListAuditEntries(actor=admin.name).entries)

    for number, (method, fields) in enumerate(changes(lite, secret)):
        began, before = now_us(), trail()
        for _ in range(2):
            getattr(admin, method)(request_id=f"{lite.app}-{number}", **fields)
        new = trail()[: -len(before)]
        assert [entry.action for entry in new] == [method] * (3 if method == "Submit" else 1)
        assert began <= new[0].at_us <= now_us() and new[0].subject and not new[0].by_token
        walked.add(method)
    assert walked == CHANGING
    others = {name for name in METHODS if not name.startswith(READING)} - CHANGING
    assert others == {"SignIn", "SignOut", "RedeemLink", "TestAlertChannel"}
    assert not [each for each in (secret, "tw_", "twl_", "tws_", "argon2") if each in str(trail())]


def test_an_entry_has_both_sides_and_is_found_by_each_filter(shop):
    ann, began = person(shop.node, {shop.app: "operator"}), now_us()
    shop.edit(description="早 \U0001f600")
    ann.PauseJob(app=shop.app, job="job")
    ann.PauseJob(app=shop.app, job="job")  # It changes nothing.

    def found(**filters):
        return [each.action for each in ann.ListAuditEntries(**filters).entries]

    paused, made = ann.ListAuditEntries().entries
    assert (paused.actor, paused.app, paused.subject) == (ann.name, shop.app, "job:job")
    before, after = json.loads(paused.before_json), json.loads(paused.after_json)
    assert before == json.loads(made.after_json) == after | {"paused": False} != after
    assert (made.by_token, made.before_json, before["description"]) == (True, "", "早 \U0001f600")
    assert found(actor=ann.name) == found(from_at_us=paused.at_us) == ["PauseJob"]
    assert found(action="ApplyJobs") == found(before_at_us=paused.at_us) == ["ApplyJobs"]
    assert found(subject="job") == found(subject="job:job") == ["PauseJob", "ApplyJobs"]
    assert found(subject="run:job") == found(before_at_us=began) == found(actor="\0%") == []
    assert found(cursor=ann.ListAuditEntries(limit=1).next_cursor) == ["ApplyJobs"]


def test_services_traffic_refusals_and_dry_runs_leave_no_entry(lite):
    run = lite.submit(delay_us=HOUR)
    lite.reschedule(run, delay_us=2 * HOUR)
    lite.cancel(run)
    lite.apply({"job": "new"}, dry_run=True)
    with refused("INVALID_ARGUMENT"):
        lite.apply({"job": "new"}, {"job": "bad", "values": {"schedule": {"cron": "x"}}})
    assert not lite.api.ListAuditEntries(app=lite.app).entries


def test_a_change_to_many_runs_shows_in_each_app_that_it_touched(lite):
    ann = person(lite.node, {lite.app: "operator"})
    ann.CancelRuns(filter={"ids": [lite.submit(delay_us=HOUR).run_id]})
    (entry,) = ann.ListAuditEntries().entries
    assert (entry.app, entry.subject) == (lite.app, "job:job")
    assert json.loads(entry.after_json)["runs"] == 1


@pytest.mark.parametrize("role", ["viewer", "operator", "admin"])
def test_programs_and_credentials_are_only_for_the_apps_admins(lite, role):
    lite.edit(program=SCRIPT)
    lite.api.CreateToken(name=lite.app, grants=[f"{lite.app}:view"])
    lite.api.UpdateApp(app=f"{lite.app}x", paused=True)
    entries = person(lite.node, {lite.app: role}).ListAuditEntries().entries
    assert {entry.app for entry in entries} == {lite.app}
    assert ("hunter2" in str(entries)) == ("CreateToken" in str(entries)) == (role == "admin")
    assert "script" in json.loads(entries[-1].after_json)["program"]


def test_large_entries_make_shorter_pages(lite):
    arguments = json.dumps({"text": "\U0001f600" * 60_000}, ensure_ascii=False)
    for number in range(10):
        lite.edit(arguments_json=arguments, description=str(number))
    pages = [lite.api.ListAuditEntries(app=lite.app)]
    while pages[-1].next_cursor:
        pages.append(lite.api.ListAuditEntries(app=lite.app, cursor=pages[-1].next_cursor))
    assert len(pages) > 1 and sum(len(page.entries) for page in pages) == 10
