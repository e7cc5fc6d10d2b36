"""Every call needs a token, and a token reaches only what it was granted."""

import base64

import grpc
import pytest
from sqlalchemy import select

from tests.harness import Api
from tests.node.puppet import Puppet
from tests.node.shop import HOUR, in_sql, refused
from tests.servers import free_port
from tests.waiting import wait_until
from tickwell.v1 import scheduler_pb2 as api
from tickwell.v1.alerts_pb2 import ALERT_KIND_FAILING
from tickwell.values.instants import now_us
from tickwell_scheduler.store import alerts, jobs
from tickwell_scheduler.store.tables import metadata

METHODS = api.DESCRIPTOR.services_by_name["SchedulerService"].methods_by_name
ANYONE = {"WhoAmI", "PreviewSchedule", "GetStatus", "ListApps"}
VIEW = ANYONE | {"GetRun", "WaitRun", "ListRuns", "ReadLog", "GetJob", "ListJobs"}
VIEW |= {"ListAuditEntries", "ListJobVersions", "ListCalendars"}
SUBMIT = VIEW | {"Submit", "CancelRun", "RescheduleRun", "RetryRun", "RetryRuns", "TriggerJob"}
SEARCHES = {"SearchJobs", "GetComingLoad"}
WHOLE_APP = {"GetSeries", "ListHandlers"}
ANYONE |= {"GetRetention", "ListAlertChannels"}
VIEW |= {"ListAlerts", "ListAlertRules"}
VIEW |= (
    ANYONE | SEARCHES | WHOLE_APP | {"CountRuns", "ListErrorGroups", "GetJobSummary", "GetJobGraph"}
)
SUBMIT |= VIEW | {"CancelRuns", "CancelKeys", "RescheduleRuns"}
OPERATE = set(METHODS) - {"UpdateRetention", "CreateToken", "ListTokens", "RevokeToken"}

WITHOUT_TOKEN = {"SignIn", "GetLink", "RedeemLink"}
FOR_PEOPLE = WITHOUT_TOKEN | {"SignOut", "ChangePassword"}
MEMBERS = {"CreateUser", "GetUser", "ListUsers", "UpdateUser", "CreateLink", "DeleteUser"}
CHANNELS = {"PutAlertChannel", "TestAlertChannel", "DeleteAlertChannel"}
OPERATE -= FOR_PEOPLE | MEMBERS | CHANNELS


def closed_alert(shop):
    """Its id is far above any that the leader has given, and the leader may count on from it."""
    job_id = in_sql(shop.node.db, lambda tx: jobs.ids_by_name(tx, shop.app, ["job"]))["job"]
    alert = alerts.AlertRow(
        ALERT_KIND_FAILING, shop.app, job_id, id=job_id << 32, closed_at=now_us()
    )
    in_sql(shop.node.db, lambda tx: alerts.save(tx, [alert]))
    return alert.id


def requests(shop, run):
    """A request for each method that would succeed for an administrator."""
    job, selector = {"app": shop.app, "job": "job"}, {"run": {"id": run.run_id}}
    executor = {"app": shop.app, "executor": shop.executor({}).name}
    by_fields = {
        "Submit": {"app": shop.app, "submissions": [{"job": "job", "delay_us": HOUR}]},
        "RescheduleRun": {**selector, "delay_us": HOUR},
        "ListRuns": {"filter": job},
        "RetryRuns": {"filter": job},
        "ListJobs": {"app": shop.app},
        **{name: {"app": shop.app} for name in (*SEARCHES, "GetSeries")},
        **{name: {"filter": job} for name in ("CountRuns", "ListErrorGroups", "CancelRuns")},
        "RescheduleRuns": {"filter": job, "delay_us": HOUR},
        **dict.fromkeys(("ListHandlers", "DrainExecutor"), executor),
        "PreviewSchedule": {"schedule": {"every_us": HOUR}},
        "BackfillJob": {**job, "from_at_us": 1, "before_at_us": 2},
        "ApplyJobs": {"app": shop.app, "edits": [{"job": "made"}]},
        "DeleteJob": {"app": shop.app, "job": "made"},
        "UpdateApp": {"app": shop.app},
        "PutCalendar": {"app": shop.app, "calendar": {"name": "closed"}},
        "ListCalendars": {"app": shop.app},
        "DeleteCalendar": {"app": shop.app, "name": "closed"},
        "CreateToken": {"name": shop.app, "grants": ["admin"]},
        "RevokeToken": {"name": shop.app},
        **{name: {"name": shop.app} for name in MEMBERS},
        "ListUsers": {"app": shop.app},
        "ListAuditEntries": {"app": shop.app},
        "DismissAlert": {"id": closed_alert(shop)},
        "PutAlertRules": {"rules": [job]},
        "PutAlertChannel": {"name": shop.app, "url": f"json://127.0.0.1:{free_port()}"},
        **{name: {"name": shop.app} for name in ("TestAlertChannel", "DeleteAlertChannel")},
    }
    for name in sorted(METHODS, key=lambda name: name in ("DeleteUser", "DeleteAlertChannel")):
        if name in FOR_PEOPLE:
            continue
        fields = METHODS[name].input_type.fields_by_name
        yield (
            name,
            by_fields.get(name, selector if "run" in fields else job if "job" in fields else {}),
        )


@pytest.mark.parametrize(
    ("grant", "allowed"),
    [
        ("{app}:view", VIEW),
        ("{app}:submit", SUBMIT),
        ("{app}:submit:job", SUBMIT - WHOLE_APP - {"ListAuditEntries", "ListCalendars"}),
        ("{app}:submit:other", ANYONE | SEARCHES | {"ListJobs"}),
        ("{app}:execute", SUBMIT),
        ("{app}:operate", OPERATE),
        ("elsewhere:operate", ANYONE),
        ("admin", set(METHODS) - FOR_PEOPLE),
    ],
)
def test_a_grant_allows_exactly_its_methods(lite, grant, allowed):
    lite.edit(schedule={"every_us": HOUR})
    run = lite.submit()
    lite.cancel(run)
    caller = Api(lite.node.address, lite.node.token_for(grant.format(app=lite.app)))
    worked = set()
    for method, fields in requests(lite, run):
        try:
            if getattr(getattr(caller, method)(**fields), "effect", 0) != api.EFFECT_NOT_FOUND:
                worked.add(method)
        except grpc.RpcError as error:
            assert error.code().name in ("PERMISSION_DENIED", "NOT_FOUND"), method
    assert worked == allowed


@pytest.mark.parametrize("token", ["", "wrong"])
def test_no_method_works_without_a_known_token(lite, token):
    caller = Api(lite.node.address, token)
    for method in set(METHODS) - WITHOUT_TOKEN:
        with refused("UNAUTHENTICATED", "token"):
            getattr(caller, method)()
    with refused("UNAUTHENTICATED"):
        Puppet(lite.app, {"job": {}}).connect_once(lite.node.address, token)


def test_lists_and_status_show_only_what_is_in_reach(shop):
    shop.executor({"job": {}, "secret": {}})
    mine, _ = shop.submit(), shop.submit("secret")
    caller = Api(shop.node.address, shop.node.token_for(f"{shop.app}:submit:job", "far:view"))
    assert [run.id for run in caller.ListRuns().runs] == [mine.run_id]
    assert [job.name for job in caller.ListJobs().jobs] == ["job"]
    assert not caller.GetStatus().executors


def test_an_executor_needs_its_apps_grant_and_is_dropped_when_that_is_revoked(lite):
    puppet = Puppet(lite.app, {"job": {}})
    for grant in (f"{lite.app}:operate", "elsewhere:execute"):
        with refused("PERMISSION_DENIED", f"{lite.app}:execute"):
            puppet.connect(lite.node, lite.node.token_for(grant))
    secret = lite.api.CreateToken(name=lite.app, grants=[f"{lite.app}:execute"]).secret
    puppet.connect(lite.node, secret)
    lite.api.RevokeToken(name=lite.app)
    assert wait_until(lambda: puppet.error).code() == grpc.StatusCode.UNAUTHENTICATED
    with refused("UNAUTHENTICATED", "revoked"):
        Api(lite.node.address, secret).GetStatus()


def test_a_secret_is_nowhere_in_sql_and_yet_a_resend_gets_it_again(shop):
    asked = {"name": shop.app, "grants": ["a:view"], "request_id": shop.app}
    secret = shop.api.CreateToken(**asked).secret
    assert shop.api.CreateToken(**asked).secret == secret
    with refused("ALREADY_EXISTS", shop.app):
        shop.api.CreateToken(name=shop.app, grants=["a:view"])

    def dump(tx):
        small = (metadata.tables[f"tickwell_{name}"] for name in ("tokens", "receipts"))
        return [tx.execute(select(table)).all() for table in small]

    tokens, receipts = in_sql(shop.node.db, dump)
    stored = repr(tokens).encode() + b"".join(base64.b64decode(row.answer) for row in receipts)
    assert shop.app.encode() in stored
    assert secret.encode() not in stored and shop.node.token.encode() not in stored


@pytest.mark.parametrize(
    ("grant", "words"),
    [
        ("shop:sumbit", "'shop:submit'"),
        ("shop", "not a grant"),
        ("a:execute:job", "not a grant"),
        (":submit", "is empty"),
        ("shop:submit:", "is empty"),
        ("a b:view", "'a b'"),
    ],
)
def test_a_bad_grant_is_refused(lite, grant, words):
    with refused("INVALID_ARGUMENT", words):
        lite.api.CreateToken(name=lite.app, grants=[grant])
