"""The settings pages: apps, calendars, users, tokens, retention and the audit trail."""

import re

import pytest
from playwright.sync_api import expect

from tests.console.visitors import HOSTILE
from tests.harness import Api
from tests.node.people import PASSWORD
from tests.node.shop import HOUR, Shop, refused


def error_beside(response, field):
    assert response.status_code == 422
    return re.search(rf'id="notes-{field}">\s*<p class="error"[^>]*>([^<]*)', response.text)[1]


def secret_on(response):
    assert "no-store" in response.headers["Cache-Control"]
    return re.search(r'id="secret"[^>]* value="([^"]+)"', response.text)[1]


def test_an_admin_invites_a_colleague_who_is_later_disabled(page, node, app_name):
    name, admins_cookies = f"{app_name}@example.com", page.context.cookies()
    node.api.UpdateApp(app=app_name)
    page.goto(f"/users?app={app_name}")
    page.locator("#field-name").fill(name)
    page.locator("label", has_text="Operator").click()
    page.get_by_role("button", name="Add the user").click()
    link = page.get_by_label("The link").input_value()

    page.context.clear_cookies(name="tickwell_session")
    page.goto(link)
    for field in page.locator("[type=password]").all():
        field.fill(PASSWORD)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    page.goto("/apps")
    expect(page.get_by_role("link", name="Tokens")).to_have_count(0)
    page.get_by_role("button", name="Pause", exact=True).click()
    page.locator("[data-yes]").click()
    expect(page.get_by_text(f"Paused every job of {app_name}.")).to_be_visible()
    colleagues_cookies = page.context.cookies()

    page.context.add_cookies(admins_cookies)
    page.goto(f"/users/{name}")
    page.get_by_role("button", name="Disable").first.click()
    page.locator("[data-yes]").click()
    expect(page.get_by_text(f"Disabled {name}.")).to_be_visible()
    page.get_by_role("link", name="What they did").click()
    expect(page.locator("tbody tr").first).to_contain_text(
        re.compile("Changed an app.*paused", re.S)
    )

    page.context.add_cookies(colleagues_cookies)
    page.goto("/apps")
    assert "/sign-in" in page.url


def test_an_app_is_added_and_its_switches_are_set(web, node, app_name):
    def stored():
        (app,) = (each for each in node.api.ListApps().apps if each.name == app_name)
        return app.paused, app.pause_new_schedules

    assert "not a valid name" in error_beside(web.post("/apps", app=HOSTILE), "app")
    web.post("/apps", app=f" {app_name} ")
    web.post(f"/apps/{app_name}/pause")
    web.post(f"/apps/{app_name}/new-schedules", paused="yes")
    assert stored() == (True, True)
    web.post(f"/apps/{app_name}/resume")
    web.post(f"/apps/{app_name}/new-schedules", paused="")
    assert stored() == (False, False)


def test_a_calendar_takes_dates_as_people_paste_them(web, node, app_name):
    new, typed = f"/apps/{app_name}/new-calendar", "2030/10/1 .. 2030/10/3，2030年12月25日\r\n"
    for field, wrong in (
        ("days_off", "2030-02-30"),
        ("working_days", "2030-10-02"),
        ("name", HOSTILE),
    ):
        page = web.post(new, **{"name": "closed", "days_off": typed, field: wrong})
        assert error_beside(page, field)
    assert error_beside(web.post(new, name="closed", country="Narnia"), "country")
    listed = web.post(new, name="closed", days_off=typed)
    assert "2030-10-01..2030-10-03, 2030-12-25" in listed.text
    assert "already" in error_beside(web.post(new, name="closed"), "name")

    web.post(f"/apps/{app_name}/calendars/closed", days_off="2031-01-01")
    (calendar,) = node.api.ListCalendars(app=app_name).calendars
    assert calendar.days.days_off == ["2031-01-01"]
    assert "No calendars yet" in web.post(f"/apps/{app_name}/calendars/closed/delete").text


def test_a_tokens_secret_is_shown_once_and_works_until_revoked(visitor, node, app_name):
    boss, asked = visitor({app_name: "admin"}), {"name": app_name, "action": "view"}
    assert "No tokens yet" in boss.get("/tokens").text
    assert error_beside(boss.post("/tokens", **asked), "app")
    assert "not a grant" in error_beside(
        boss.post("/tokens", **asked, app=app_name, more="x"), "more"
    )
    secret = secret_on(boss.post("/tokens", **asked, app=app_name))
    assert Api(node.address, secret).WhoAmI().grants == [f"{app_name}:view"]
    assert secret not in boss.get("/tokens").text + boss.get("/audit").text
    assert "Revoked" in boss.post(f"/tokens/{app_name}/revoke").text
    with refused("UNAUTHENTICATED"):
        Api(node.address, secret).WhoAmI()


def test_roles_are_given_and_taken_and_a_new_link_replaces_the_old(web, node, app_name):
    user, asked = f"/users/{app_name}", {"app": app_name, "role": "viewer"}
    assert "not a valid name" in error_beside(web.post("/users", name=HOSTILE, **asked), "name")
    first = secret_on(web.post("/users", name=app_name, **asked))
    assert "exists" in error_beside(web.post("/users", name=app_name, **asked), "name")
    second = secret_on(web.post(f"{user}/link"))
    assert (web.get(first).status_code, web.get(second).status_code) == (404, 200)
    web.post(user, app="*", role="operator")
    web.post(f"{user}/remove-role", app=app_name)
    assert list(node.api.GetUser(name=app_name).user.roles) == ["*"]
    web.post(f"{user}/delete")
    assert "No users match" in web.get("/users", q=app_name).text


def test_a_user_chooses_and_changes_their_own_password(visitor):
    ann, new = visitor({}), {"new_password": PASSWORD, "again": PASSWORD}
    assert "differ" in error_beside(ann.post("/account", new_password=PASSWORD), "again")
    assert "Your password is changed" in ann.post("/account", **new).text
    wrong = ann.post("/account", current_password="guess", **new)
    assert error_beside(wrong, "current_password") and PASSWORD not in wrong.text
    assert ann.post("/account/sign-out-everywhere").request.path == "/sign-in"


@pytest.mark.parametrize("typed", ["soon", "0", "0s", "5m", "-1d"])
def test_a_retention_that_would_delete_everything_is_refused(web, typed):
    assert error_beside(web.post("/retention", ended=typed), "ended")


def test_a_retention_is_set_and_cleared(web, node):
    assert 'value="90d"' in web.post("/retention", failed=" 90 days ").text
    assert node.api.GetRetention().settings.in_force.failed_us == 90 * 24 * HOUR
    web.post("/retention")
    assert not node.api.GetRetention().settings.stored.failed_us


def test_the_trail_shows_a_scripts_diff_only_to_admins(web, visitor, node, app_name):
    for line in ("echo one", HOSTILE):
        script = {"language": "LANGUAGE_SHELL", "source": f"set -e\n{line}"}
        Shop(node, app_name).edit(program={"script": script}, description=line[::-1])
    assert '<del class="bad">-echo one</del>' in web.get("/audit", app=app_name).text
    seen = visitor({app_name: "viewer"}).get("/audit").text
    assert "eno ohce" in seen and "echo one" not in seen and "hidden, and changed" in seen
    assert "No changes match" in web.get("/audit", app=app_name, actor=HOSTILE).text
    assert web.get("/audit", since=HOSTILE).status_code == 422
