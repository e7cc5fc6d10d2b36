"""People who use the console: through Flask's test client, or through a browser."""

import re
from contextlib import contextmanager

ZONE = "Asia/Shanghai"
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


class Tab:
    """One for all the tests, since a new one costs Chromium over a second."""

    def __init__(self, browser, url):
        self._url, self._errors = url, []
        context = browser.new_context(base_url=url, locale="en-US", timezone_id=ZONE)
        self._page = page = context.new_page()
        page.set_default_timeout(40_000)
        page.on("console", self._logged)
        page.on("response", self._answered)
        page.on("pageerror", lambda error: self._errors.append(str(error)))
        page.on("dialog", lambda dialog: (self._errors.append(dialog.message), dialog.dismiss()))

    @contextmanager
    def used(self):
        """Its page, as a new visitor has it. Any error in the browser's console is a failure."""
        page = self._page
        page.set_viewport_size({"width": 1120, "height": 640})
        page.context.clear_cookies()
        zone = {"name": "tickwell_browser_zone", "value": ZONE, "url": self._url}
        page.context.add_cookies([zone])  # Or the first page would load twice.
        self._errors.clear()
        try:
            yield page
            errors = list(self._errors)
        finally:
            if page.url.startswith("http"):
                page.evaluate("() => sessionStorage.clear()")
            page.goto("about:blank")
        assert errors == []

    def _logged(self, message):
        if message.type == "error" and "responded with a status" not in message.text:
            self._errors.append(message.text)

    def _answered(self, response):
        # Chromium also logs a page that is itself a refusal, such as a form with an error in it.
        if response.status >= (500 if response.request.is_navigation_request() else 400):
            self._errors.append(f"{response.status} for {response.url}")
