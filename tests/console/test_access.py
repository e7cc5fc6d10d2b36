"""Every route, with every role; and what keeps other sites out."""

import re

import pytest

from tests.console.visitors import HOSTILE, Visitor, session_for
from tests.servers import TcpProxy, free_port
from tickwell import Script, Throttled
from tickwell.connection.settings import Settings
from tickwell_admin.console.app import create_app
from tickwell_admin.console.pages import account
from tickwell_admin.console.settings import ConsoleSettings

SECRET = "the-password-in-the-script"
OPEN_TO_ALL = {"sign_in", "preferences"}


@pytest.fixture(scope="module")
def routes(flask_app, showroom):
    """Each method and path, filled in with things of the showroom that are full of HTML."""
    source = Script(f"# {SECRET} {HOSTILE}")
    showroom.create_job("scripted", script=source, cron="0 0 1 1 *", zone="UTC", note=HOSTILE)
    showroom.edit_job("scripted", description=HOSTILE, arguments={"a": HOSTILE}, note=HOSTILE)
    run = showroom.wait(showroom.submit("fail", {"why": HOSTILE}, key=HOSTILE), timeout=60)
    executor = next(each for each in showroom.status().executors if each.app == "showroom").name
    values = {"app": "showroom", "job": "scripted", "id": run.id, "version": 1, "action": "retry"}
    urls, found = flask_app.url_map.bind(""), []
    for rule in flask_app.url_map.iter_rules():
        view = flask_app.view_functions[rule.endpoint]
        if rule.endpoint != "static" and not hasattr(view, "without_session"):
            given = {name: values.get(name, "nothing") for name in rule.arguments}
            given |= {"executors.show": {"name": executor}, "find.index": {"q": HOSTILE}}.get(
                rule.endpoint, {}
            )
            for method in rule.methods & {"GET", "POST"}:
                found.append((rule.endpoint, method, urls.build(rule.endpoint, given, method)))
    assert len(found) > 50
    return [route for route in found if route[0].partition(".")[0] not in OPEN_TO_ALL]


def test_nothing_is_served_without_a_session(flask_app, routes):
    for visitor in Visitor(flask_app), Visitor(flask_app, "a-session-that-has-ended"):
        for _, method, path in routes:
            answer = visitor.get(path) if method == "GET" else visitor.post(path)
            assert answer.request.path == "/sign-in", path


def test_no_change_is_made_without_its_csrf_token(web, visitor, routes):
    others = visitor({"*": "admin"}).csrf_token()
    for path in [path for _, method, path in routes if method == "POST"]:
        assert web.client.post(path).status_code == 400, path
        assert web.client.post(path, data={"csrf": others}).status_code == 400, path
    headers, data = {"Sec-Fetch-Site": "same-site"}, {"csrf": web.csrf_token()}
    assert web.client.post("/sign-out", data=data, headers=headers).status_code == 400


@pytest.mark.parametrize("role", ["viewer", "operator", "admin"])
def test_each_role_sees_its_pages_as_text_and_only_an_admin_sees_a_script(visitor, routes, role):
    person = visitor({"showroom": role})
    pages = {name: person.get(path) for name, method, path in routes if method == "GET"}
    for name, page in pages.items():
        assert page.status_code in (200, 403, 404), name
        assert "default-src 'self'" in page.headers["Content-Security-Policy"]
        assert not re.search(r'<[^>]+\s(style|on\w+)="|<style', page.text), name
    assert any(SECRET in page.text for page in pages.values()) == (role == "admin")
    assert "\x1b" not in pages["run.show"].text + pages["run.download"].text
    assert "&lt;img src=x" in pages["run.show"].text and "&lt;img src=x" in pages["job.show"].text
    for name in ("job_form.edit", "job.trigger", "job.delete", "many_runs.act"):
        assert pages[name].status_code == (403 if role == "viewer" else 200), name
    for name, button in [("job.show", "Pause"), ("run.show", "Retry"), ("executors.show", "Drain")]:
        assert (f"{button}</button>" in pages[name].text) == (role != "viewer"), name


def test_another_apps_things_are_refused_on_every_route(visitor, routes):
    outsider = visitor({"elsewhere": "admin"})
    for name, method, path in routes:
        if method == "GET":
            page = outsider.get(path)
            if "showroom" in path or name.startswith("run."):
                assert page.status_code in (403, 404, 410), path
            elif name != "find.index":
                assert "showroom" not in page.text, path


@pytest.mark.parametrize("wanted", ["//example.com", "/\\example.com", "https://x", "/\t/x", ""])
def test_signing_in_leads_to_no_other_site(flask_app, node, app_name, wanted):
    node.api.CreateUser(name=app_name, roles={"*": "ROLE_VIEWER"})
    link = node.api.CreateLink(name=app_name, kind="LINK_KIND_SIGN_IN").link
    person = Visitor(flask_app)
    data, query = {"csrf": person.csrf_token()}, {"next": wanted}
    answer = person.client.post(f"/link/{link.secret}", data=data, query_string=query)
    assert answer.location == "/"
    assert re.search("tickwell_session=.*HttpOnly.*SameSite=Lax", answer.headers["Set-Cookie"])


@pytest.mark.parametrize(
    ("settings", "path", "prefix"),
    [
        ({}, "/sign-in", ""),
        ({"trust_proxy": True}, "/sign-in", "/forwarded"),
        ({"url": "https://example.com/ops"}, "/sign-in", "/ops"),
        ({"url": "https://example.com/ops"}, "/ops/sign-in", "/ops"),
    ],
)
def test_a_proxy_is_believed_only_when_it_is_trusted(settings, path, prefix):
    app = create_app(ConsoleSettings(nodes=Settings(("127.0.0.1:1",)), **settings))
    forwarded = {"X-Forwarded-Prefix": "/forwarded", "X-Forwarded-Proto": "https"}
    page = app.test_client().get(path, headers=forwarded)
    assert f'href="{prefix}/static/frame.css' in page.text
    cookie = page.headers["Set-Cookie"]
    assert f"Path={prefix or '/'};" in cookie and ("Secure" in cookie) == bool(prefix)


def test_it_turns_to_the_nodes_that_it_has_learnt_of(node, app_name):
    secret = session_for(node, app_name, {"*": "viewer"})
    with TcpProxy(node.address) as front:
        app = create_app(ConsoleSettings(nodes=Settings((front.address,))))
        assert Visitor(app, secret).get("/jobs").status_code == 200
        front.refuse()
        assert Visitor(app, secret).get("/jobs").status_code == 200
    app.extensions["cluster"].channels.close()


def test_with_no_node_it_says_so():
    address = f"127.0.0.1:{free_port()}"
    page = Visitor(create_app(ConsoleSettings(nodes=Settings((address,)))), "any").get("/runs")
    assert page.status_code == 503
    assert "No node is reachable" in page.text and f"{address}: connection refused" in page.text


def test_a_link_for_a_colleague_has_the_public_address(node, app_name):
    app = create_app(ConsoleSettings(nodes=Settings((node.address,)), url="https://example.com"))
    admin = Visitor(app, session_for(node, app_name, {"*": "admin"}))
    assert 'value="https://example.com/link/' in admin.post(f"/users/{app_name}/link").text
    app.extensions["cluster"].channels.close()


def test_too_many_tries_get_429_on_a_form_and_on_the_error_page(web, monkeypatch):
    def throttle(*_, **__):
        raise Throttled("Wait a minute.")

    monkeypatch.setattr(account, "call", throttle)
    for page in web.post("/account"), web.post("/account/sign-out-everywhere"):
        assert page.status_code == 429 and "Wait a minute." in page.text


def test_a_secret_too_long_for_grpc_is_just_a_wrong_one(flask_app, node):
    secret = "x" * 20_000
    headers = {"Cookie": f"tickwell_session={secret}", "Authorization": f"Bearer {secret}"}
    client = flask_app.test_client(use_cookies=False)
    assert client.get("/jobs", headers=headers).location.startswith("/sign-in")
    assert client.post("/api/v1/GetStatus", headers=headers).status_code == 401
