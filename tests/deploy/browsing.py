"""Just enough of a browser to sign in to a console over HTTP."""

import re
import ssl
from urllib.parse import urlencode, urljoin
from urllib.request import HTTPCookieProcessor, HTTPSHandler, ProxyHandler, Request, build_opener

PASSWORD = "a long and private phrase"


class Browser:
    def __init__(self, ca_file=None):
        trust = HTTPSHandler(context=ssl.create_default_context(cafile=ca_file))
        self._cookies = HTTPCookieProcessor()
        self._opener = build_opener(ProxyHandler({}), trust, self._cookies)
        self.url = self.text = ""

    def open(self, url, form=None, language="en"):
        body = urlencode(form).encode() if form else None
        request = Request(urljoin(self.url, url), body, {"Accept-Language": language})
        with self._opener.open(request, timeout=60) as response:
            self.url, self.text = response.url, response.read().decode(errors="replace")
        return self.text

    def follow_link(self, url):
        """Uses a one-time link, whichever kind it is."""
        csrf = re.search(r'name="csrf" value="(\w+)"', self.open(url))[1]
        self.open(url, {"csrf": csrf, "name": "admin", "password": PASSWORD, "again": PASSWORD})
        assert self.cookie("tickwell_session")

    def cookie(self, name):
        return next((each for each in self._cookies.cookiejar if each.name == name), None)

    def paths(self):
        """Those on this host that the page links to or loads."""
        found = re.findall(r'\b(?:href|src)="(/[^"#]*)', self.text)
        return {path.replace("&amp;", "&") for path in found}
