"""Every route of the console, and every method by gRPC and by HTTP, with every role and none."""

import re
from types import SimpleNamespace

import grpc
import pytest
from google.protobuf.message_factory import GetMessageClass

from tests.console.visitors import HOSTILE, Visitor
from tests.harness import METHODS, Api
from tests.node import test_access as access
from tests.node.people import PASSWORD, numbered, person
from tests.node.shop import HOUR, ONCE, Shop
from tests.node.test_audit import open_alert
from tests.servers import free_port
from tickwell.v1 import scheduler_pb2 as api
from tickwell.v1 import types_pb2 as pb
from tickwell_admin.json_messages import to_json

# In rising order. An outsider is the admin of another app.
RANKS = ["nobody", "outsider", "viewer", "operator", "admin", "cluster admin"]
PUBLIC = {"static", "preferences.index", "sign_in.sign_in", "sign_in.link", "sign_in.sign_out"}
UNRECORDED = {"alert_rules.index", "alert_channels.test", "account.sign_out_everywhere"}
PRIVATE, PROGRAM = "private-to-the-app", "private-to-its-admins"


def roles_of(rank, app):
    other = {"outsider": {"elsewhere": "admin"}, "cluster admin": {"*": "admin"}}
    return other.get(rank, {app: rank})


@pytest.fixture
def shop(node, app_name):
    with Shop(node, app_name) as shop:
        yield shop


@pytest.fixture
def scene(shop):
    """An app with one of everything, and text that must neither leak nor act on any page."""
    text, app = f"{PRIVATE} {HOSTILE}", shop.app
    executor = shop.executor({"failing": ONCE}, labels={"zone": PRIVATE})
    arguments = f'{{"note": "{PRIVATE} <script>alert(1)</script>"}}'
    failed = shop.submit("failing", key=text, arguments_json=arguments)
    executor.finish(executor.take(), pb.OUTCOME_FAILED, log=f"{text}\n", error=text)
    for version in "12":
        script = {"language": "LANGUAGE_SHELL", "source": f"{PROGRAM} {version} {HOSTILE}"}
        shop.edit(description=text, schedule={"every_us": HOUR}, program={"script": script})
    shop.api.PutCalendar(app=app, calendar={"name": app})
    shop.api.CreateToken(name=app, grants=[f"{app}:view"])
    shop.api.CreateUser(name=app, roles=numbered({app: "viewer"}))
    return SimpleNamespace(
        app=app,
        executor=executor.name,
        failed=shop.wait(failed).id,
        waiting=shop.submit(delay_us=HOUR, arguments_json=arguments).run_id,
    )


def forms(shop, scene, digest):
    """Each route that takes a POST: the least rank for it, and fields with which it changes
    something. They are sent in this order."""
    app, waiting = scene.app, {"id": scene.waiting}
    job, password = {"app": app, "job": "job"}, {"new_password": PASSWORD, "again": PASSWORD}
    channel = {"url": f"json://127.0.0.1:{free_port()}", "only_when_named": "on"}
    script = {"script": "true", "language": "shell", "save": "yes"}
    return {
        "account.index": ("outsider", password),
        "alerts.dismiss": ("operator", {"id": open_alert(shop).id}),
        "run.retry": ("operator", {}),
        "run.reschedule": ("operator", {**waiting, "when": "in 2h"}),
        "many_runs.act": ("operator", {"action": "reschedule", "when": "in 3h"}),
        "run.cancel": ("operator", waiting),
        "job.trigger": ("operator", {}),
        "job.backfill": ("operator", {"from": "2h ago", "before": "now", "confirmed": "yes"}),
        "job.pause": ("operator", {}),
        "job.resume": ("operator", {}),
        "job_form.new": (
            "operator",
            {"app": app, "name": "new", "runs": "handler", "handler": "failing"},
        ),
        "job_versions.script": ("admin", {**script, "digest": digest}),
        "job_versions.roll_back": ("admin", {}),
        "job_form.edit": ("operator", {"job": "failing", "description": "edited", "shown": "{}"}),
        "job_form.reset": ("operator", {"job": "failing", "option": "description"}),
        "alert_rules.index": ("viewer", job),
        "alert_rules.edit": ("operator", {**job, "behind_us": "1h"}),
        "alert_rules.delete": ("operator", job),
        "alert_channels.index": ("cluster admin", {"name": app, **channel}),
        "alert_channels.test": ("cluster admin", {"name": app}),
        "alert_channels.delete": ("cluster admin", {"name": app}),
        "job.delete": ("admin", {"force": "on"}),
        "executors.drain": ("operator", {"executor": scene.executor}),
        "apps.index": ("operator", {"app": app}),
        "apps.pause": ("operator", {}),
        "apps.resume": ("operator", {}),
        "apps.new_schedules": ("operator", {"paused": "yes"}),
        "calendars.new": ("operator", {"name": "more", "days_off": "2030-01-01"}),
        "calendars.edit": ("operator", {"country": "CN"}),
        "calendars.delete": ("operator", {}),
        "retention.index": ("cluster admin", {"failed": "31d"}),
        "tokens.index": ("admin", {"name": f"{app}n", "app": app, "action": "view"}),
        "tokens.revoke": ("admin", {}),
        "users.index": ("admin", {"name": f"{app}n", "app": app, "role": "viewer"}),
        "users.show": ("admin", {"app": app, "role": "operator"}),
        "users.link": ("admin", {}),
        "users.disable": ("admin", {}),
        "users.enable": ("admin", {}),
        "users.delete": ("admin", {}),
        "users.remove_role": ("admin", {"name": f"{app}n", "app": app}),
        "account.sign_out_everywhere": ("outsider", {}),
    }


@pytest.fixture
def people(flask_app, shop):
    made = {rank: person(shop.node, roles_of(rank, shop.app)) for rank in RANKS[1:]}
    visitors = {rank: Visitor(flask_app, each.secret) for rank, each in made.items()}
    return {"nobody": Visitor(flask_app), **visitors}


def routes(flask_app, verb):
    rules = (rule for rule in flask_app.url_map.iter_rules() if verb in rule.methods)
    return {r.endpoint: r for r in rules if r.endpoint not in {*PUBLIC, "http_api.method"}}


def url_of(flask_app, rule, scene, **given):
    """Every page is told of the app, in its path or else in its query."""
    known = {"job": "job", "name": scene.app, "id": scene.failed, "version": 1, "action": "retry"}
    values = {name: given.get(name, known.get(name)) for name in rule.arguments}
    query = {"executors.show": {"name": scene.executor}, "find.index": {"q": scene.failed}}
    query |= {"alert_rules.edit": {"job": "job"}, "job_form.new": {"clone": "job"}}
    values |= {"app": scene.app, **query.get(rule.endpoint, {})}
    return flask_app.url_map.bind("").build(rule.endpoint, values)


def test_no_page_shows_more_than_a_role_allows(flask_app, scene, people):
    shown = {rank: set() for rank in RANKS}
    for endpoint, rule in routes(flask_app, "GET").items():
        url = url_of(flask_app, rule, scene)
        for rank, visitor in people.items():
            page = visitor.get(url)
            assert (page.request.path == "/sign-in") == (rank == "nobody"), (endpoint, rank)
            refusals = () if rank == RANKS[-1] else (403, 404, 410, 422)
            assert page.status_code in (200, *refusals), (endpoint, rank)
            shown[rank] |= {(text, endpoint) for text in (PRIVATE, PROGRAM) if text in page.text}
        if not rule.arguments:
            assert scene.app not in people["outsider"].get(rule.rule).text, endpoint
    assert shown["nobody"] == shown["outsider"] == set()
    assert {text for text, _ in shown["viewer"] | shown["operator"]} == {PRIVATE}
    by_id = {(PRIVATE, each) for each in ("run.show", "run.log", "run.download", "job.show")}
    assert by_id <= shown["viewer"] and (PROGRAM, "job_versions.script") in shown["admin"]


def test_no_form_changes_more_than_a_role_allows(flask_app, shop, scene, people):
    def latest_change():
        return shop.api.ListAuditEntries(limit=1).entries[0].id

    rules, editor = routes(flask_app, "POST"), f"/apps/{shop.app}/jobs/job/script"
    digest = re.search(r'name="digest" value="(\w+)"', people["admin"].get(editor).text)[1]
    known = forms(shop, scene, digest)
    assert rules.keys() == known.keys()
    tokens = {rank: visitor.csrf_token() for rank, visitor in people.items()}
    for endpoint, (least, fields) in known.items():
        url, before = url_of(flask_app, rules[endpoint], scene, **fields), latest_change()

        def post(rank, csrf=None, url=url, fields=fields):
            return people[rank].client.post(url, data={**fields, "csrf": csrf or tokens[rank]})

        assert post(least, csrf=tokens["nobody"]).status_code == 400, endpoint
        assert "/sign-in" in post("nobody").location
        for rank in RANKS[1 : RANKS.index(least)]:
            assert post(rank).status_code in (403, 404, 422), (endpoint, rank)
        assert latest_change() == before, endpoint
        assert post(least).status_code in (200, 303), endpoint
        assert latest_change() > before or endpoint in UNRECORDED, endpoint
    shop.api.UpdateRetention(failed_us=0)


def by_grpc(_flask_app, node, secret, method, fields):
    try:
        answer = getattr(Api(node.address, secret), method)(**fields)
    except grpc.RpcError as error:
        return error.code().name.lower()
    return "not_found" if getattr(answer, "effect", 0) == api.EFFECT_NOT_FOUND else "ok"


def by_http(flask_app, _node, secret, method, fields):
    body = to_json(GetMessageClass(METHODS[method].input_type)(**fields))
    headers = {"Authorization": f"Bearer {secret}"} if secret else {}
    answer = flask_app.test_client().post(f"/api/v1/{method}", data=body, headers=headers)
    if answer.status_code != 200:
        return answer.json["error"]["code"]
    return "not_found" if answer.json.get("effect") == "not_found" else "ok"


@pytest.mark.parametrize("door", [by_grpc, by_http])
@pytest.mark.parametrize("rank", RANKS)
def test_a_role_allows_exactly_its_methods(flask_app, shop, rank, door):
    everything = set(METHODS) - access.FOR_PEOPLE
    allowed = {
        "nobody": set(),
        "outsider": access.ANYONE | {"ListTokens"},
        "viewer": access.VIEW,
        "operator": access.OPERATE,
        "admin": everything - access.CHANNELS - {"UpdateRetention"},
        "cluster admin": everything,
    }
    secret = "" if rank == "nobody" else person(shop.node, roles_of(rank, shop.app)).secret
    shop.edit(schedule={"every_us": HOUR})
    shop.cancel(run := shop.submit())
    within_the_app = {
        "CreateToken": {"grants": [f"{shop.app}:view"]},
        "CreateUser": {"roles": numbered({shop.app: "viewer"})},
    }
    outcomes = {
        method: door(flask_app, shop.node, secret, method, fields | within_the_app.get(method, {}))
        for method, fields in access.requests(shop, run)
    }
    assert {method for method, outcome in outcomes.items() if outcome == "ok"} == allowed[rank]
    refusals = {"permission_denied", "not_found"} if secret else {"unauthenticated"}
    assert set(outcomes.values()) <= {"ok", *refusals}
