"""The client API as JSON over HTTP."""

import json
import urllib.request
from concurrent.futures import ThreadPoolExecutor, as_completed

import pytest

from tests.harness import METHODS
from tests.node.shop import HOUR, Shop
from tickwell_admin.console.pages.http_api import MOST_WAITING


@pytest.fixture
def shop(node, app_name):
    with Shop(node, app_name) as shop:
        shop.edit()
        yield shop


@pytest.fixture
def post(flask_app, node):
    def post(method, body, token=node.token, **headers):
        data = body if isinstance(body, str | bytes) else json.dumps(body)
        headers["Authorization"] = f"Bearer {token}"
        return flask_app.test_client().post(f"/api/v1/{method}", data=data, headers=headers)

    return post


def test_a_plain_http_client_submits_a_run_and_waits_for_its_result(console_url, shop):
    def curl(method, body):  # Like curl, it calls the body a form.
        headers = {"Authorization": f"Bearer {shop.node.token}"}
        request = urllib.request.Request(f"{console_url}/api/v1/{method}", body.encode(), headers)
        return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).read()

    executor = shop.executor()
    exact = '{"amount":0.10000000000000000001,"who":"张三"}'
    submission = f'{{"job": "job", "arguments": {exact}, "delay": "10ms", "if_exists": "keep"}}'
    (run,) = json.loads(curl("Submit", f'{{"app": "{shop.app}", "submissions": [{submission}]}}'))[
        "runs"
    ]
    assert (run["created"], run["state"]) == (True, "waiting") and run["run_id"] < 2**53
    start = executor.take()
    assert start.arguments_json == exact
    executor.finish(start, result_json='{"paid": true}')
    answer = curl("WaitRun", json.dumps({"run": {"id": str(run["run_id"])}}))
    assert exact in answer.decode() and json.loads(answer)["run"]["result"] == {"paid": True}


def test_every_method_is_served_and_none_without_a_token_whatever_the_cookie(web, post):
    for method in METHODS:
        refused = web.client.post(f"/api/v1/{method}", data="{}")
        assert (refused.status_code, refused.json["error"]["code"]) == (401, "unauthenticated")
        assert post(method, {"no_such_field": 1}).json["error"]["field"] == "no_such_field"
    assert post("GetStatus", "", token="wrong").status_code == 401
    assert post("GetStatus", "").json["leader"]


@pytest.mark.parametrize(
    ("fields", "status", "field", "words"),
    [
        ({"job": "jbo"}, 404, "job", "Did you mean 'job'"),
        ({"dely": "1h"}, 400, "dely", "Did you mean 'delay'"),
        ({"delay": "soon"}, 400, "delay", "submissions[1].delay: 'soon'"),
        ({"at": "2030-01-31 09:00"}, 400, "at", "no zone"),
        ({"at_us": 1, "delay": 1}, 400, "delay", "not both"),
        ({"priority": 2**40}, 400, "priority", "range"),
        ({"arguments": [1]}, 400, "arguments", "object"),
        ({"key": "taken", "if_exists": "error"}, 409, "key", "taken"),
    ],
)
def test_an_error_names_its_field_and_item(post, shop, fields, status, field, words):
    shop.submit(key="taken", delay_us=HOUR)
    submissions = [{"job": "job"}, {"job": "job", **fields}]
    answer = post("Submit", {"app": shop.app, "submissions": submissions})
    error = answer.json["error"]
    assert (answer.status_code, error["field"], error["item"]) == (status, field, 1), error
    assert words in error["message"] and not error["outcome_unknown"] and len(shop.runs()) == 1


def test_other_mistakes_get_json_too(post, shop, web):
    for body in ("{", "[]", b'{"app": "\xff"}', '{"app": ' + "[" * 100_000):
        assert post("ListJobs", body).json["error"]["code"] == "invalid_argument"
    assert post("Submit", " " * 5_000_000).status_code == 413
    assert "'Submit'" in post("submit", {}).json["error"]["message"]
    assert post("ListTokens", {}, token=shop.node.token_for("x:view")).status_code == 403
    got = web.client.get("/api/v1/GetStatus", headers={"Authorization": "Bearer x"})
    assert (got.status_code, got.mimetype) == (405, "application/json")


def test_an_idempotency_key_makes_a_resend_harmless(post, shop):
    body = {"app": shop.app, "submissions": [{"job": "job", "at": "2099-01-31T09:00+08:00"}]}
    first, second = (post("Submit", body, **{"Idempotency-Key": "once"}).json for _ in range(2))
    assert first == second and len(shop.runs()) == 1
    assert first["runs"][0]["due_at_us"] == 4073504400_000000


def test_waiting_calls_leave_threads_for_the_rest(post, shop):
    run = shop.submit(delay_us=HOUR)
    with ThreadPoolExecutor(MOST_WAITING + 1) as pool:
        body = {"run": {"id": run.run_id}}
        waits = [pool.submit(post, "WaitRun", body) for _ in range(MOST_WAITING + 1)]
        assert next(as_completed(waits)).result().status_code == 429
        assert post("CancelRun", body).json == {"effect": "cancelled"}
    assert [wait.result().status_code for wait in waits].count(200) == MOST_WAITING
