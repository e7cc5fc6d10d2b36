"""What keeps other sites, and text from users, from acting in the viewer's name."""

import hmac
import secrets
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Response, abort, g, request
from werkzeug.middleware.proxy_fix import ProxyFix

from tickwell_admin.console.cookies import read_cookie, set_cookie
from tickwell_admin.console.i18n import _
from tickwell_admin.console.settings import ConsoleSettings

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; object-src 'none'; frame-src 'none'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",  # The path of a one-time link is a secret.
    "Cross-Origin-Opener-Policy": "same-origin",
}


def add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    return response


def csrf_token() -> str:
    """Made from the session's secret; before there is one, from a random cookie."""
    if "csrf_token" not in g:
        seed = g.secret or read_cookie("visitor")
        if not seed:
            set_cookie("visitor", seed := secrets.token_urlsafe(24))
        g.csrf_token = hmac.digest(seed.encode(), b"csrf", "sha256").hex()
    return str(g.csrf_token)


def refuse_forgery() -> None:
    if request.method in ("GET", "HEAD", "OPTIONS"):
        return
    # The header also stops a sibling host or port, which could have planted the cookie.
    from_here = request.headers.get("Sec-Fetch-Site", "none") in ("same-origin", "none")
    sent = request.form.get("csrf", "").encode()
    if not (from_here and hmac.compare_digest(sent, csrf_token().encode())):
        abort(400, _("This form is out of date. Go back, reload the page and try again."))


def local_url(wanted: str | None, otherwise: str) -> str:
    """`wanted` if it is a page of this console, so that no link can lead away through it."""
    ours = wanted and wanted.startswith(f"{request.script_root}/") and wanted.isprintable()
    return wanted if wanted and ours and wanted[1:2] not in ("/", "\\") else otherwise


def behind_proxy(application: WSGIApplication, settings: ConsoleSettings) -> WSGIApplication:
    """Serves under the public address's path, whether or not the proxy strips that."""

    def mounted(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        prefix = settings.prefix or environ.get("SCRIPT_NAME", "").rstrip("/")
        path = environ.get("PATH_INFO", "")
        if f"{path}/".startswith(f"{prefix}/"):
            environ["PATH_INFO"] = path.removeprefix(prefix) or "/"
        environ["SCRIPT_NAME"] = prefix
        return application(environ, start_response)

    return ProxyFix(mounted, x_host=1, x_prefix=1) if settings.trust_proxy else mounted
