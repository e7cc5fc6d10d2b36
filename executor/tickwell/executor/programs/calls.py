"""Makes an HTTP job's call, and judges the answer.

Only administrators may read a job's URL, and its path may be a secret, as a webhook's is. So logs
and errors name no more than the host.
"""

import asyncio
import base64
import codecs
import http.client
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from urllib.parse import quote, unquote, urljoin, urlsplit

import msgspec

from tickwell.executor import endings
from tickwell.executor.attempt import Attempt
from tickwell.executor.endings import Ending
from tickwell.executor.events import first
from tickwell.executor.programs.inputs import arguments_of, facts_of
from tickwell.executor.programs.line import Line, Request
from tickwell.v1.types_pb2 import HttpCall
from tickwell.values.limits import KIB
from tickwell.values.urls import same_origin, url_is_under
from tickwell.values.version import VERSION

MOST_REDIRECTS = 5
RESULT_BODY_LENGTH = 32 * KIB
ERROR_BODY_LENGTH = 500

_REDIRECTS = (301, 302, 303, 307, 308)
_WITHOUT_BODY = ("GET", "HEAD", "DELETE", "OPTIONS", "TRACE")


async def make_call(
    call: HttpCall, attempt: Attempt, halted: asyncio.Event, allowed: Sequence[str]
) -> Ending:
    line = Line()
    outcome: Future[Ending] = Future()

    def work() -> None:
        try:
            outcome.set_result(_follow(_request_for(call, attempt), line, attempt, allowed))
        except Exception as error:
            outcome.set_result(endings.raised(error))

    # Not a pool's thread: one that hangs in a name look-up must not keep the process alive.
    threading.Thread(target=work, name="tickwell-http", daemon=True).start()
    try:
        await first(asyncio.wrap_future(outcome), halted)
        return (
            attempt.stopped_as if attempt.stopped_as and not outcome.done() else outcome.result(0)
        )
    finally:
        line.cut()


def _request_for(call: HttpCall, attempt: Attempt) -> Request:
    method = call.method.upper() or "POST"
    headers = {"User-Agent": f"tickwell/{VERSION}"}
    for name, value in facts_of(attempt).items():
        if value:
            headers[f"Tickwell-Run-{name.replace('_', '-').title()}"] = quote(value, safe=":+")
    body = call.body.encode() if call.HasField("body") else None
    if body is None and method not in _WITHOUT_BODY:
        body = arguments_of(attempt).encode()
    if body and _as_json(body) is not body:
        headers["Content-Type"] = "application/json"
    own = {name.title(): value for name, value in call.headers.items()}
    if (url := urlsplit(call.url)).username is not None:
        login = unquote(f"{url.username}:{url.password or ''}").encode()
        own.setdefault("Authorization", f"Basic {base64.b64encode(login).decode()}")
    return Request(method, call.url, headers, own, body)


def _follow(request: Request, line: Line, attempt: Attempt, allowed: Sequence[str]) -> Ending:
    for redirects in range(MOST_REDIRECTS + 1):
        if not any(url_is_under(request.url, prefix) for prefix in allowed):
            what = "The call was redirected to" if redirects else "The job has"
            return endings.failed(
                f"{what} a URL on {request.host!r} that is not under this executor's --allow-http."
            )
        try:
            with line.exchange(request) as response:
                status = f"HTTP {response.status} {response.reason}".rstrip()
                attempt.write_log(f"{request.method} {request.host}: {status}\n")
                location = response.getheader("Location")
                if response.status not in _REDIRECTS or not location:
                    return _judge(response.status, status, _read_body(response, attempt))
                request = _redirected(request, response.status, location)
        except (OSError, http.client.HTTPException, UnicodeError) as error:
            why = str(error) or type(error).__name__
            return endings.failed(f"The call to {request.host} failed: {why}")
    return endings.failed(f"The call was redirected more than {MOST_REDIRECTS} times.")


def _redirected(request: Request, status: int, location: str) -> Request:
    moved = request._replace(url=urljoin(request.url, location))
    if not same_origin(moved.url, request.url):
        moved = moved._replace(own_headers={})  # They may hold a credential for the first host.
    if (status == 303 and moved.method != "HEAD") or (status < 303 and moved.method == "POST"):
        moved = moved._replace(method="GET", body=None)
    return moved


def _read_body(response: http.client.HTTPResponse, attempt: Attempt) -> str:
    """Logs all of it as it comes, and gives its start."""
    start = ""
    pieces = iter(lambda: response.read1(64 * KIB), b"")
    for text in codecs.iterdecode(pieces, "utf-8", "backslashreplace"):
        attempt.write_log(text)
        start += text[: RESULT_BODY_LENGTH - len(start)]
    if response.length:
        raise ConnectionError(f"the answer broke off {response.length:,} bytes before its end")
    return start


def _judge(code: int, status: str, body: str) -> Ending:
    if 200 <= code < 300:
        return endings.returned({"status": code, "body": _as_json(body)})
    return endings.failed(f"{status}: {body[:ERROR_BODY_LENGTH].strip()}".removesuffix(": "))


def _as_json(text: str | bytes) -> object:
    """Its value if it is JSON, and otherwise itself."""
    with suppress(msgspec.DecodeError, RecursionError):
        return msgspec.json.decode(text)
    return text
