"""Cookies, and the one-time notice that a redirect carries in one."""

from urllib.parse import quote, unquote

from flask import Response, after_this_request, g, redirect, request
from werkzeug.wrappers import Response as Answer

from tickwell_admin.console.settings import settings

YEAR = 365 * 24 * 3600
_TONES = ("good", "warn", "bad")
_LONGEST_NOTICE = 350  # Quoted Chinese takes nine bytes a character, of a cookie's 4,096.


def read_cookie(name: str) -> str:
    return request.cookies.get(f"tickwell_{name}", "")


def set_cookie(name: str, value: str, *, seconds: int | None = None) -> None:
    """An empty value deletes it."""

    @after_this_request
    def send(response: Response) -> Response:
        response.set_cookie(
            f"tickwell_{name}",
            value,
            max_age=seconds if value else 0,
            path=request.script_root or "/",
            secure=request.is_secure or settings().https,
            httponly=True,
            samesite="Lax",
        )
        return response


def done(message: str, url: str, tone: str = "good") -> Answer:
    """Ends a POST: goes to `url`, where the message is shown once."""
    set_cookie("notice", quote(f"{tone}:{message[:_LONGEST_NOTICE]}"), seconds=30)
    return redirect(url, 303)


def take_notice() -> tuple[str, str] | None:
    """The tone and the message that `done` left."""
    tone, _, message = unquote(read_cookie("notice")).partition(":")
    if tone not in _TONES or g.is_refresh:
        return None
    set_cookie("notice", "")
    return tone, message
