"""How any part of the node says no to a call."""

from collections.abc import Iterator
from contextlib import contextmanager

from grpc import StatusCode

from tickwell.v1.types_pb2 import ErrorDetail
from tickwell.values.text import quoted


class Refusal(Exception):
    """Its message is for people: it names the field, the value and the fix."""

    def __init__(self, code: StatusCode, message: str, detail: ErrorDetail | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.detail = detail or ErrorDetail()

    def at(self, item: int) -> Refusal:
        """Says which item of a list was at fault."""
        self.detail.item = item
        return self


def invalid(field: str, message: str) -> Refusal:
    return Refusal(StatusCode.INVALID_ARGUMENT, message, ErrorDetail(field=field))


def not_found(field: str, message: str) -> Refusal:
    return Refusal(StatusCode.NOT_FOUND, message, ErrorDetail(field=field))


def already_exists(field: str, message: str) -> Refusal:
    return Refusal(StatusCode.ALREADY_EXISTS, message, ErrorDetail(field=field))


def unauthenticated(message: str) -> Refusal:
    return Refusal(StatusCode.UNAUTHENTICATED, message)


def wrong_state(message: str) -> Refusal:
    return Refusal(StatusCode.FAILED_PRECONDITION, message)


def unavailable(message: str, leader: str = "") -> Refusal:
    return Refusal(StatusCode.UNAVAILABLE, message, ErrorDetail(leader=leader))


def refuse_if(field: str, problem: str | None) -> None:
    if problem is not None:
        raise invalid(field, problem)


@contextmanager
def about_job(name: str, item: int) -> Iterator[None]:
    """Makes a refusal say which of several jobs it is about."""
    try:
        yield
    except Refusal as refusal:
        message = f"Job {quoted(name)}: {refusal}"
        raise Refusal(refusal.code, message, refusal.detail).at(item) from None
