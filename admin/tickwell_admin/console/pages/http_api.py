"""Every method of the client API as JSON over HTTP: POST /api/v1/Submit, and so on."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgspec
from flask import Blueprint, Response, request
from google.protobuf.message_factory import GetMessageClass
from werkzeug import exceptions as http

from tickwell import errors
from tickwell.v1 import alerts_pb2 as alerts
from tickwell.v1 import scheduler_pb2 as api
from tickwell.values.instants import MINUTE, SECOND
from tickwell.values.text import quoted, storable, suggestion
from tickwell.values.wire import bearer_in
from tickwell_admin.alert_terms import CHANNEL_TEST
from tickwell_admin.console.nodes import call
from tickwell_admin.console.statuses import code_of, status_of
from tickwell_admin.console.viewer import could_be_secret, without_session
from tickwell_admin.json_messages import from_json, to_json

blueprint = Blueprint("http_api", __name__, url_prefix="/api")

METHODS = api.DESCRIPTOR.services_by_name["SchedulerService"].methods_by_name
MOST_WAITING = 16  # Half of the server's threads, so that pages and other calls keep the rest.

_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    405: {"Allow": "POST"},
    429: {"Retry-After": "1"},
    503: {"Retry-After": "1"},
}
_waiting = threading.BoundedSemaphore(MOST_WAITING)


# It takes every verb and path, so that a mistake gets JSON back and not a page.
@blueprint.route("/<path:path>", methods=["POST", "GET", "PUT", "PATCH", "DELETE"])
@without_session
def method(path: str) -> Response:
    token = _bearer_token()
    name = path.removeprefix("v1/").rstrip("/")
    if name not in METHODS or not path.startswith("v1/"):
        hint = suggestion(name.title(), METHODS)
        raise errors.NotFound(f"{quoted(path)} is not v1/ and the name of a method.{hint}")
    if request.method != "POST":
        raise http.MethodNotAllowed(description="Use POST, with the request as a JSON body.")
    if request.query_string:
        raise errors.InvalidInput("Put the request's fields in a JSON body, not in the URL.")
    message: Any = GetMessageClass(METHODS[name].input_type)()
    from_json(request.get_data(), message)
    if getattr(message, "request_id", None) == "":
        message.request_id = request.headers.get("Idempotency-Key", "")
    if hasattr(message, "client_address"):  # Sign-in is throttled by it, so it is not the caller's.
        message.client_address = request.remote_addr or ""
    hold = _seconds_held(message)
    try:
        with _room_to_wait(hold):
            answer = call(
                message, GetMessageClass(METHODS[name].output_type), token=token, hold=hold
            )
    except errors.TickwellError as error:
        error.request_id = getattr(message, "request_id", None) if error.outcome_unknown else None
        raise
    return Response(to_json(answer) + b"\n", mimetype="application/json")


def _bearer_token() -> str:
    if not could_be_secret(token := bearer_in(request.headers.get("Authorization", ""))):
        raise errors.Unauthenticated("Send a token, in the header `Authorization: Bearer TOKEN`.")
    return token


def _seconds_held(message: object) -> float:
    """How long a node may sit on the request."""
    if isinstance(message, api.WaitRunRequest):
        return (message.timeout_us if 0 < message.timeout_us < MINUTE else MINUTE) / SECOND
    return CHANNEL_TEST if isinstance(message, alerts.TestAlertChannelRequest) else 0


@contextmanager
def _room_to_wait(seconds: float) -> Iterator[None]:
    if seconds and not _waiting.acquire(blocking=False):
        raise http.TooManyRequests(
            f"{MOST_WAITING} calls are waiting on this console already. Try again, or poll GetRun."
        )
    try:
        yield
    finally:
        if seconds:
            _waiting.release()


@blueprint.errorhandler(errors.TickwellError)
def _refused(error: errors.TickwellError) -> Response:
    status, code = status_of(error), code_of(error)
    names = ("field", "item", "run_id", "request_id")
    details = {name: value for name in names if (value := getattr(error, name)) is not None}
    return _error(status, code, str(error), outcome_unknown=error.outcome_unknown, **details)


@blueprint.errorhandler(http.HTTPException)
def _failed(error: http.HTTPException) -> Response:
    status, message = error.code or 500, error.description or ""
    if status == 413:
        message = f"The body is over {request.max_content_length:,} bytes. Split the call."
    code = {429: "resource_exhausted", 500: "internal"}.get(status, "invalid_argument")
    return _error(status, code, message, outcome_unknown=status == 500)


def _error(status: int, code: str, message: str, **details: object) -> Response:
    body = msgspec.json.encode({"error": {"code": code, "message": storable(message), **details}})
    return Response(body + b"\n", status, _HEADERS.get(status), mimetype="application/json")
