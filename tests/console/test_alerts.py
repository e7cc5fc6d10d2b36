"""The pages for alerts, channels and rules."""

import pytest

from tests.alerts.receivers import Webhook
from tests.alerts.watched import WatchedShop
from tests.console.visitors import HOSTILE
from tests.node.shop import HOUR
from tickwell.v1 import alerts_pb2 as alerts


@pytest.fixture
def shop(node, app_name):
    with WatchedShop(node, app_name) as watched:
        yield watched


def test_an_administrator_adds_tests_and_deletes_a_channel(page, shop):
    with Webhook() as hook:
        page.goto("/alerts/channels")
        page.get_by_label("Name", exact=True).fill(shop.app)
        page.get_by_label("Apprise URL").fill("syslog://")
        page.get_by_label("Tell it only").check()
        page.get_by_role("button", name="Add the channel").click()
        page.get_by_text("the node's own machine").wait_for()
        page.get_by_label("Apprise URL").fill(hook.url)
        page.get_by_role("button", name="Add the channel").click()
        row = page.get_by_role("row", name=shop.app)
        row.get_by_role("button", name="Send a test").click()
        page.get_by_text("Sent a test through").wait_for()
        assert len(hook.messages) == 1 and "s3cret" not in page.content()
    row.get_by_role("button", name="Delete").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    page.get_by_text("Deleted the channel").wait_for()


def test_an_operator_sees_an_alert_and_dismisses_it_and_a_viewer_cannot(visitor, shop):
    run = shop.fail(shop.executor(), error=HOSTILE)
    alert = shop.wait_for_alert("FAILING")
    viewer, operator = visitor({shop.app: "viewer"}), visitor({shop.app: "operator"})
    seen = viewer.get("/alerts").text
    assert f"/runs/{run.run_id}" in seen and "failed for good" in seen and "Dismiss" not in seen
    assert shop.app not in visitor({"other": "operator"}).get("/alerts").text
    assert viewer.post(f"/alerts/{alert.id}/dismiss").status_code == 403
    assert "No open alerts" in operator.post(f"/alerts/{alert.id}/dismiss").text
    assert f"/runs/{run.run_id}" in viewer.get("/alerts", closed=1, app=shop.app, job="job").text
    assert operator.post("/alerts/channels", name="mine", url="json://x").status_code != 200


def test_a_rule_keeps_what_was_typed_until_it_is_right(visitor, shop):
    shop.edit()
    operator, url = visitor({shop.app: "operator"}), f"/alerts/rules/edit?app={shop.app}&job=job"
    assert "Did you mean" in operator.post("/alerts/rules", app=shop.app, job="jbo").text
    form = operator.post("/alerts/rules", app=shop.app, job="job")
    assert 'placeholder="1s"' in form.text  # From the app's rule.
    wrong = operator.post(url, behind_us="soon", emails=HOSTILE)
    assert wrong.status_code == 422 and 'value="soon"' in wrong.text
    assert "not an e-mail address" in operator.post(url, emails="nobody").text
    typed = {"behind_us": "1 hour", "emails": "a@example.com；b@example.com", "muted": "skipping"}
    assert "b@example.com" in operator.post(url, **typed, muted_until_at_us="in 2h").text
    rule = shop.api.ListAlertRules(app=shop.app, job="job").rules[-1]
    assert (rule.behind_us, rule.muted, len(rule.emails)) == (HOUR, [alerts.ALERT_KIND_SKIPPING], 2)
    assert "b@example" not in operator.post("/alerts/rules/delete", app=shop.app, job="job").text
