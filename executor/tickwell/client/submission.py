"""A request for one run, and its form on the wire."""

from collections.abc import Mapping
from datetime import datetime
from functools import lru_cache
from typing import Literal, TypedDict

import msgspec

from tickwell.arguments import Arguments, encode_arguments
from tickwell.checks import (
    checked_choice,
    checked_count,
    checked_duration,
    checked_instant,
    checked_key,
    checked_name,
    checked_text,
)
from tickwell.client.change import checked_request_id
from tickwell.errors import InvalidInput
from tickwell.v1 import scheduler_pb2 as api
from tickwell.values import limits
from tickwell.values.durations import Duration
from tickwell.values.text import quoted

type IfExists = Literal["keep", "replace", "error"]

IF_EXISTS = {
    "keep": api.IF_EXISTS_KEEP,
    "replace": api.IF_EXISTS_REPLACE,
    "error": api.IF_EXISTS_ERROR,
}


class SubmitOptions(TypedDict, total=False):
    """The options of a `Submission`, as keywords."""

    delay: Duration | None
    at: datetime | None
    key: str | None
    if_exists: IfExists
    unique_for: Duration | None
    priority: int
    expires: Duration | datetime | None
    request_id: str | None
    trace: Mapping[str, str] | None


# Untracked, since the garbage collector would walk a long list of them again and again.
class _Work(msgspec.Struct, frozen=True, repr_omit_defaults=True, gc=False):
    job: str
    arguments: Arguments | None = None


class Submission(_Work, frozen=True, kw_only=True):
    """A request for one run of `job`. It is checked when it is submitted.

    Attributes:
        delay: The run is due this long from now. With neither this nor `at`, it is due now.
        at: The run is due at this aware time.
        key: The caller's own name for the run. It names one unfinished run of the job.
        if_exists: When another run holds the key: "keep" that run, "replace" it, or "error".
        unique_for: The run still holds its key this long after it has ended.
        priority: From -1,000 to 1,000. Among a job's due runs, higher goes first.
        expires: No attempt starts after this: a time counted from the due time, or an instant.
        request_id: Submitted again within 24 hours with the same id, it has no second effect.
        trace: Headers such as `traceparent`. By default, those of OpenTelemetry's current context.
    """

    delay: Duration | None = None
    at: datetime | None = None
    key: str | None = None
    if_exists: IfExists = "keep"
    unique_for: Duration | None = None
    priority: int = 0
    expires: Duration | datetime | None = None
    request_id: str | None = None
    trace: Mapping[str, str] | None = None


def fill(message: api.Submission, submission: Submission, trace: Mapping[str, str]) -> int:
    """Checks a submission and writes it into `message`. Returns about how many bytes its
    arguments and trace take. `trace` is for a submission that has none of its own."""
    # This runs once per item of a bulk submission, so an option that is not used costs one test.
    job = submission.job
    message.job = _checked_job(job) if isinstance(job, str) else checked_name("job", job)
    message.arguments_json = arguments = encode_arguments(submission.arguments)
    if submission.delay is not None:
        if submission.at is not None:
            raise InvalidInput("delay and at are both set. Give one of them.", field="at")
        message.delay_us = checked_duration("delay", submission.delay)
    elif submission.at is not None:
        message.at_us = checked_instant("at", submission.at)
    if submission.key is not None:
        message.key = checked_key(submission.key)
    if submission.if_exists != "keep":
        message.if_exists = checked_choice("if_exists", submission.if_exists, IF_EXISTS)
        if submission.key is None and message.if_exists != api.IF_EXISTS_KEEP:
            raise _needs_key("if_exists", submission.if_exists)
    if submission.unique_for is not None:
        message.unique_for_us = checked_duration("unique_for", submission.unique_for)
        if submission.key is None:
            raise _needs_key("unique_for", submission.unique_for)
    if submission.priority != 0:
        most = limits.PRIORITY
        message.priority = checked_count("priority", submission.priority, -most, most)
    if submission.expires is not None:
        _fill_expiry(message, submission.expires)
    if submission.request_id is not None:
        message.request_id = checked_request_id(submission.request_id)
    size = len(arguments) if arguments.isascii() else len(arguments.encode())
    if submission.trace is not None:
        trace = _checked_trace(submission.trace)
    if trace:
        message.trace.update(trace)
        return message.ByteSize()
    return size


def _checked_trace(trace: Mapping[str, str]) -> Mapping[str, str]:
    if not isinstance(trace, Mapping):
        raise InvalidInput(f"trace is {quoted(trace)}. Give a dict of headers.", field="trace")
    return {checked_text("trace", name): checked_text("trace", trace[name]) for name in trace}


@lru_cache(maxsize=1024)
def _checked_job(job: str) -> str:
    return checked_name("job", job)


def _fill_expiry(message: api.Submission, expires: Duration | datetime) -> None:
    if isinstance(expires, datetime):
        message.expires_at_us = checked_instant("expires", expires)
        too_soon = message.expires_at_us <= message.at_us
    else:
        message.expires_after_us = checked_duration("expires", expires)
        too_soon = message.expires_after_us == 0
    if too_soon:
        raise InvalidInput(
            f"expires {expires} is not after the due time, so the run could never start. "
            "Make it later.",
            field="expires",
        )


def _needs_key(field: str, value: object) -> InvalidInput:
    return InvalidInput(f"{field} is {quoted(value)}, which needs a key. Give one.", field=field)
