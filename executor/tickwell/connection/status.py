"""Turns gRPC's failures into Tickwell's errors."""

import re
from typing import Any

import grpc

from tickwell import errors
from tickwell.v1.types_pb2 import ErrorDetail
from tickwell.values.wire import ERROR_DETAIL_KEY

_ERRORS: dict[grpc.StatusCode, type[errors.TickwellError]] = {
    grpc.StatusCode.INVALID_ARGUMENT: errors.InvalidInput,
    grpc.StatusCode.NOT_FOUND: errors.NotFound,
    grpc.StatusCode.ALREADY_EXISTS: errors.KeyExists,
    grpc.StatusCode.UNAUTHENTICATED: errors.Unauthenticated,
    grpc.StatusCode.PERMISSION_DENIED: errors.PermissionDenied,
    grpc.StatusCode.FAILED_PRECONDITION: errors.WrongState,
    grpc.StatusCode.UNAVAILABLE: errors.Unavailable,
    grpc.StatusCode.DEADLINE_EXCEEDED: errors.Unavailable,
}
# When they come from gRPC or a proxy and not from a node, these mean that the connection broke.
_BROKEN_STREAM = {grpc.StatusCode.CANCELLED, grpc.StatusCode.INTERNAL, grpc.StatusCode.UNKNOWN}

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
    kind = _ERRORS.get(code, errors.TickwellError)
    detail = error_detail(rpc_error)
    if detail is None:
        if code is grpc.StatusCode.UNIMPLEMENTED:
            return kind("That address is not a Tickwell node, or is one too old for this call.")
        kind = errors.Unavailable if code in _BROKEN_STREAM else kind
        return kind(_in_plain_words(code, message), outcome_unknown=not never_sent(rpc_error))
    if code is grpc.StatusCode.RESOURCE_EXHAUSTED:  # From gRPC itself, it means too large.
        kind = errors.Throttled
    return kind(
        message,
        field=detail.field or None,
        item=detail.item if detail.HasField("item") else None,
        outcome_unknown=detail.outcome_unknown,
        run_id=detail.run_id or None,
    )


def never_sent(rpc_error: grpc.RpcError) -> bool:
    """Whether the call failed for want of a connection, and so cannot have reached a node.

    Only gRPC's wording tells this. Should that change, the answer errs towards "it may have".
    """
    return rpc_error.code() is grpc.StatusCode.UNAVAILABLE and (
        rpc_error.details() or ""
    ).startswith(("failed to connect to all addresses", "errors resolving", "DNS resolution"))


def _in_plain_words(code: grpc.StatusCode, message: str) -> str:
    if code is grpc.StatusCode.DEADLINE_EXCEEDED:
        return "no answer in time"
    if code is not grpc.StatusCode.UNAVAILABLE:
        return f"{code.name}: {message}"
    return next((words for pattern, words in _PLAIN_WORDS if pattern.search(message)), message)
