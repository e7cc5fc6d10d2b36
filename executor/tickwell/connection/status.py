"""Turns gRPC's failures into Tickwell's errors."""

import re
from typing import Any

import grpc

from tickwell import errors
from tickwell.v1.types_pb2 import ErrorDetail
from tickwell.values.limits import MESSAGE_BYTES, MIB
from tickwell.values.wire import ERROR_DETAIL_KEY

_ERRORS: dict[grpc.StatusCode, type[errors.TickwellError]] = {
    grpc.StatusCode.INVALID_ARGUMENT: errors.InvalidInput,
    grpc.StatusCode.NOT_FOUND: errors.NotFound,
    grpc.StatusCode.ALREADY_EXISTS: errors.KeyExists,
    grpc.StatusCode.UNAUTHENTICATED: errors.Unauthenticated,
    grpc.StatusCode.PERMISSION_DENIED: errors.PermissionDenied,
    grpc.StatusCode.FAILED_PRECONDITION: errors.WrongState,
    grpc.StatusCode.RESOURCE_EXHAUSTED: errors.Throttled,
    grpc.StatusCode.UNAVAILABLE: errors.Unavailable,
}
# From a proxy, these are HTTP's 401, 403 and 404: it has passed nothing on.
_TURNED_AWAY = {
    grpc.StatusCode.UNAUTHENTICATED,
    grpc.StatusCode.PERMISSION_DENIED,
    grpc.StatusCode.UNIMPLEMENTED,
}
_NO_CONNECTION = ("failed to connect to all addresses", "errors resolving", "DNS resolution")

# gRPC's own accounts of a connection that could not be made are long. These say the same.
_PLAIN_WORDS = (
    (re.compile("connection refused", re.I), "connection refused"),
    (re.compile("resolving|DNS resolution|lookup failed", re.I), "the host name is not known"),
    (re.compile("CERTIFICATE_VERIFY_FAILED"), "its certificate is not signed by a trusted CA"),
    (re.compile("peer name|hostname verif", re.I), "its certificate is for another host name"),
    (re.compile("WRONG_VERSION_NUMBER"), "it does not use TLS"),
    (re.compile(r"HTTP/1\.x"), "it speaks HTTP/1, not gRPC"),
    (
        re.compile("failed to connect.*(socket closed|reset by peer|end of TCP)", re.I),
        "it closed the connection; check the TLS settings",
    ),
)


def error_detail(rpc_error: grpc.RpcError) -> ErrorDetail | None:
    """What a node attached to its refusal. None if the failure did not come from a node."""
    trailers: Any = rpc_error.trailing_metadata() or ()  # The type stubs do not know it as pairs.
    for key, value in trailers:
        if key == ERROR_DETAIL_KEY:
            return ErrorDetail.FromString(value)
    return None


def to_error(rpc_error: grpc.RpcError) -> errors.TickwellError:
    """The typed error for a failed call or stream, with a message of one line."""
    code, message = rpc_error.code(), " ".join((rpc_error.details() or "").split())
    if (detail := error_detail(rpc_error)) is None:
        return _not_from_a_node(code, message)
    return _ERRORS.get(code, errors.TickwellError)(
        message,
        field=detail.field or None,
        item=detail.item if detail.HasField("item") else None,
        outcome_unknown=detail.outcome_unknown,
        run_id=detail.run_id or None,
    )


def _not_from_a_node(code: grpc.StatusCode, message: str) -> errors.TickwellError:
    """What gRPC, a proxy or a stranger says is true only of that address, so another is tried.

    Only gRPC's wording tells that nothing was sent. Should it change, this errs towards "unknown".
    """
    if code is grpc.StatusCode.RESOURCE_EXHAUSTED and "message larger than max" in message:
        if "Sent message" in message:
            return errors.InvalidInput(
                f"The request is over {MESSAGE_BYTES // MIB} MiB. Send it in parts."
            )
        return errors.TickwellError(f"{code.name}: {message}", outcome_unknown=True)
    unsent = code is grpc.StatusCode.UNAVAILABLE and message.startswith(_NO_CONNECTION)
    return errors.Unavailable(
        _in_plain_words(code, message), outcome_unknown=not (unsent or code in _TURNED_AWAY)
    )


def _in_plain_words(code: grpc.StatusCode, message: str) -> str:
    if code is grpc.StatusCode.DEADLINE_EXCEEDED:
        return "no answer in time"
    if code is grpc.StatusCode.UNIMPLEMENTED:
        return "it is not a Tickwell node, or is one too old for this call"
    if code is not grpc.StatusCode.UNAVAILABLE:
        return f"{code.name}: {message}"
    return next((words for pattern, words in _PLAIN_WORDS if pattern.search(message)), message)
