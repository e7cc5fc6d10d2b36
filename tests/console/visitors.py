"""People who use the console: through Flask's test client, or through a browser."""

import re
from contextlib import contextmanager

HOSTILE = "\"'></textarea><img src=x onerror=alert(1)><script>alert(2)</script>\x1b[31m"


def session_for(node, name, roles):
    """Makes the user, and gives a session's secret without the cost of a password's hash."""
    node.api.CreateUser(
        name=name, roles={app: f"ROLE_{role.upper()}" for app, role in roles.items()}
    )
    link = node.api.CreateLink(name=name, kind="LINK_KIND_SIGN_IN").link
    return node.api.RedeemLink(secret=link.secret).session.secret


class Visitor:
    """Follows redirects. No page that it gets may hold `HOSTILE` as anything but text."""

    def __init__(self, flask_app, secret=None):
        self.client, self.secret = flask_app.test_client(), secret
        if secret:
            self.client.set_cookie("tickwell_session", secret)

    def get(self, path, **parameters):
        return _inert(self.client.get(path, query_string=parameters or None, follow_redirects=True))

    def post(self, path, /, **fields):
        data = {"csrf": self.csrf_token(), **fields}
        return _inert(self.client.post(path, data=data, follow_redirects=True))

    def csrf_token(self):
        return re.search(r'name="csrf" value="(\w+)"', self.get("/sign-in").text)[1]


def _inert(response):
    if response.mimetype == "text/html":
        assert "<img src=x" not in response.text and "<script>" not in response.text
    return response


@contextmanager
def watched_page(browser, url, **options):
    options = {"locale": "en-US", "timezone_id": "Asia/Shanghai", **options}
    context = browser.new_context(base_url=url, **options)
    zone = {"name": "tickwell_browser_zone", "value": options["timezone_id"], "url": url}
    context.add_cookies([zone])  # Or the first page would load twice.
    page, errors = context.new_page(), []
    page.set_default_timeout(40_000)

    def logged(message):
        if message.type == "error" and "responded with a status" not in message.text:
            errors.append(message.text)

    def answered(response):
        # Chromium also logs a page that is itself a refusal, such as a form with an error in it.
        if response.status >= (500 if response.request.is_navigation_request() else 400):
            errors.append(f"{response.status} for {response.url}")

    page.on("console", logged)
    page.on("response", answered)
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("dialog", lambda dialog: (errors.append(dialog.message), dialog.dismiss()))
    try:
        yield page
    finally:
        context.close()
    assert errors == []
