"""Runs: finding them, why they wait, and acting on many."""

import html
import re

import pytest

from tests.console.visitors import HOSTILE
from tests.waiting import wait_until
from tickwell import Submission
from tickwell.v1 import types_pb2 as pb
from tickwell_admin.console import states
from tickwell_admin.console.pages import many_runs


@pytest.fixture
def orders(client):
    """The ids of three runs that wait, the latest first."""
    client.create_job("close", command="true")
    made = client.submit_many([Submission("close", key=f"order-{n}", delay="1h") for n in range(3)])
    return [run.id for run in reversed(made)]


def listed(page):
    return [int(id) for id in re.findall(r'id="run-(\d+)"', page.text)]


def hidden_fields(page):
    form = page.text.partition('id="main"')[2]
    found = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', form)
    return {name: html.unescape(value) for name, value in found}


def test_the_filter_is_in_the_url(web, client, orders):
    client.cancel(orders[0])
    app = {"app": client.app}
    assert listed(web.get("/runs", **app)) == orders
    assert listed(web.get("/runs", job=f"{client.app}/close", state="waiting")) == orders[1:]
    assert listed(web.get("/runs", key=" order-1 ", **app)) == [orders[1]]
    assert listed(web.get("/runs", **app, **{"from": "1h ago"})) == orders
    assert listed(web.get("/runs", before="1h ago", **app)) == []


@pytest.mark.parametrize("name", ["from", "state", "job", "group", "id", "cursor"])
def test_a_filter_that_makes_no_sense_matches_nothing_and_says_so(web, client, orders, name):
    page = web.get("/runs", **{name: "nonsense"})
    assert page.status_code == 422 and 'role="alert"' in page.text and listed(page) == []
    if name != "cursor":
        assert web.post(f"/runs/cancel?{name}=nonsense").status_code == 400


def test_the_search_box_opens_a_key_an_id_or_a_job(visitor, client, orders):
    person = visitor({client.app: "viewer"})
    assert person.get("/find", q="order-2").request.path == f"/runs/{orders[0]}"
    assert person.get("/find", q=f"#{orders[1]}").request.path == f"/runs/{orders[1]}"
    assert person.get("/find", q="CLO").request.path == f"/apps/{client.app}/jobs/close"
    for nothing in ("order-9", "9" * 30, "\0"):
        assert "Nothing was found" in person.get("/find", q=nothing).text


def test_a_waiting_run_says_why(web, client, orders):
    path = f"/runs/{orders[0]}"
    assert "It is not due yet" in web.get(path).text
    assert "No executor offers this job" in web.post(f"{path}/reschedule", when="now").text
    assert "A run has waited" in web.get(f"/apps/{client.app}/jobs/close").text
    client.pause("close")
    assert "Its job is paused" in web.get(path).text
    web.client.set_cookie("tickwell_language", "zh_CN")
    assert "任务已暂停" in web.get(path).text


def test_a_skipped_tick_says_why(web, client):
    client.create_job("often", command="true", every="100ms")
    run = wait_until(lambda: next(client.runs(state="skipped"), None))
    for path in (f"/runs/{run.id}", f"/runs?app={client.app}", f"/apps/{client.app}/jobs/often"):
        assert "An earlier run had not ended." in web.get(path).text


def test_every_reason_that_a_node_gives_has_words(flask_app):
    source = flask_app.jinja_loader.get_source(flask_app.jinja_env, "runs/parts.html")[0]
    worded = {f"WAIT_REASON_{name}" for name in re.findall(r'reason == "(\w+)"', source)}
    assert worded == set(pb.WaitReason.keys()[1:])
    for enum, table in [(pb.SkipReason, states.SKIPS), (pb.Origin, states.ORIGINS)]:
        assert table.keys() == set(enum.values()[1:])


def test_all_that_match_is_done_in_stints_and_spares_later_runs(web, client, orders, monkeypatch):
    monkeypatch.setattr(many_runs, "STINT_SECONDS", 0)
    client.submit_many([Submission("close", delay="1h")] * 1500)
    path = f"/runs/cancel?app={client.app}"
    page = web.get(path)
    later = client.submit("close", delay="1h")
    page = web.post(path, **hidden_fields(page))
    assert "done so far" in page.text
    while "data-submit-on-load" in page.text:
        page = web.post(path, **hidden_fields(page))
    assert "Cancelled 1,503 runs." in page.text
    assert [run.id for run in client.runs(state="waiting")] == [later.id]


def test_a_selection_is_rescheduled(web, client, orders):
    path = f"/runs/reschedule?id={orders[0]}&id={orders[2]}"
    assert web.post(path, when="whenever").status_code == 422
    assert "Rescheduled 2 runs." in web.post(path, when="2040-01-31 09:00 UTC").text
    assert [client.get(id).due_at.year == 2040 for id in orders] == [True, False, True]


def test_dead_letters_are_retried_by_their_error(web, showroom):
    errors = ["no invoice 12", "no invoice 345", "the disk is full"]
    runs = [showroom.wait(showroom.submit("fail", {"why": why}), timeout=60) for why in errors]
    row = web.get("/dead-letters", app="showroom").text.partition("no invoice *")[2]
    retry = html.unescape(re.search(r'href="(/runs/retry[^"]*)"', row)[1])
    assert "Retried 2 runs." in web.post(retry).text
    assert [bool(showroom.get(run).retried_as) for run in runs] == [True, True, False]


def test_retrying_all_never_repeats_what_succeeded(web, showroom):
    run = showroom.wait(showroom.submit("echo"), timeout=60)
    assert "Retried 0 runs." in web.post("/runs/retry?app=showroom&job=echo").text
    assert not showroom.get(run).retried_as


def test_a_drained_executor_gets_no_work_until_that_is_undone(web, showroom):
    (name,) = [each.name for each in showroom.status().executors if each.app == "showroom"]
    assert "Drained" in web.post("/apps/showroom/executor/drain", executor=name).text
    try:
        page = web.post("/apps/showroom/jobs/echo/run", arguments='{"text": "hello"}')
        assert "is drained" in page.text
    finally:
        web.post("/apps/showroom/executor/drain", executor=name, undo="yes")
    assert showroom.wait(int(page.request.path.rpartition("/")[2]), timeout=60).result == "hello"


def test_a_failure_needs_attention_until_it_is_dismissed(web, node, showroom):
    showroom.create_job("doomed", handler="fail", retry="attempts=1")
    run = showroom.wait(showroom.submit("doomed", {"why": HOSTILE}), timeout=60)
    (alert,) = wait_until(lambda: node.api.ListAlerts(app="showroom", job="doomed").alerts, 60)
    assert f'href="/runs/{run.id}"' in web.get("/", app="showroom", range="30d").text
    node.api.DismissAlert(id=alert.id)
    assert "doomed" not in web.get("/", app="showroom").text
