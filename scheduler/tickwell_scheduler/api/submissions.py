"""Checks a call's submissions, a field at a time, so that one which none uses costs nothing."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import msgspec

from tickwell.v1 import scheduler_pb2 as api
from tickwell.v1.peer_pb2 import MergedSubmissions
from tickwell.values import limits
from tickwell.values.arguments import arguments_problem
from tickwell.values.names import key_problem
from tickwell_scheduler.api.checks import asked_time, check_name
from tickwell_scheduler.api.finding import check_job
from tickwell_scheduler.api.grants import Access
from tickwell_scheduler.api.request_ids import RequestId, fingerprint_of
from tickwell_scheduler.jobs.checks import check_duration
from tickwell_scheduler.refusal import Refusal, invalid, refuse_if
from tickwell_scheduler.runs.context import RunContext

_IF_EXISTS = set(api.IfExists.values())
_encode = msgspec.json.encode


@dataclass(slots=True)
class Order:
    """One call's submissions, checked. Each list has an item for every one of them."""

    access: Access
    app: str
    accept_undeclared: bool
    from_run_id: int
    size: int
    first_use: dict[str, int]  # The index of each job's first submission.
    jobs: list[str]
    arguments: list[str]
    due: list[int]
    keys: list[str | None]
    if_exists: list[int | None]
    priorities: list[int]
    unique_for: list[int | None]
    expires_at: list[int | None]
    expires_after: list[int | None]
    contexts: list[str | None]
    own_ids: dict[int, tuple[RequestId, str]]  # By index, each with its fingerprint.
    request_id: RequestId | None
    fingerprint: str


def check_order(request: api.SubmitRequest, access: Access, now: int) -> Order:
    app, data = request.app, request.SerializeToString()
    check_name("app", app)
    if (
        len(request.submissions) > limits.SUBMISSIONS_PER_CALL
        or len(data) > limits.SUBMIT_CALL_BYTES
    ):
        raise invalid(
            "submissions",
            f"The call has {len(request.submissions):,} submissions in {len(data):,} bytes. "
            "Split it: one call takes 10,000, and 2 MiB.",
        )
    submissions = list(request.submissions)
    try:
        return _order(request, data, submissions, access, now)
    except Refusal as refusal:
        first = refusal
    while first.detail.item:  # An earlier one may have a fault in a field that is checked later.
        try:
            _order(request, data, submissions[: first.detail.item], access, now)
            break
        except Refusal as earlier:
            first = earlier
    raise first


def _order(
    request: api.SubmitRequest,
    data: bytes,
    submissions: list[api.Submission],
    access: Access,
    now: int,
) -> Order:
    app = request.app
    request_id = RequestId.of(request.request_id, "Submit", app) if request.request_id else None
    used = {field.name for field, _ in MergedSubmissions.FromString(data).merged.ListFields()}

    def option[T](check: Callable[[api.Submission], T | None], *fields: str) -> list[T | None]:
        return [None] * len(submissions) if used.isdisjoint(fields) else _each(check, submissions)

    jobs = [submission.job for submission in submissions]
    first_use = _check_jobs(access, app, jobs)
    arguments = _each(_arguments, submissions)
    asked = _each(partial(asked_time, now=now), submissions)
    keys = option(_key, "key")
    own_ids = enumerate(option(partial(_own_id, app), "request_id"))
    # A resend must repeat the job, key and arguments. A caller may well work times out afresh.
    return Order(
        *(access, app, request.accept_undeclared, request.from_run_id, len(data), first_use),
        jobs=jobs,
        arguments=arguments,
        due=[at if at > now else now for at in asked],
        keys=keys,
        if_exists=option(_if_exists, "if_exists"),
        priorities=[priority or 0 for priority in option(_priority, "priority")],
        unique_for=option(_unique_for, "unique_for_us"),
        expires_after=option(_expires_after, "expires_after_us", "expires_at_us"),
        expires_at=option(partial(_expires_at, now), "expires_after_us", "expires_at_us"),
        contexts=option(_context, "trace"),
        own_ids={
            at: (own, fingerprint_of(_encode((jobs[at], keys[at], arguments[at]))))
            for at, own in own_ids
            if own
        },
        request_id=request_id,
        fingerprint=fingerprint_of(_encode((jobs, keys, arguments))) if request_id else "",
    )


def _each[T](
    check: Callable[[api.Submission], T], submissions: Iterable[api.Submission]
) -> list[T]:
    checked: list[T] = []
    try:
        checked += map(check, submissions)  # A failure leaves what was added before it.
    except Refusal as refusal:
        raise refusal.at(len(checked)) from None
    return checked


def _check_jobs(access: Access, app: str, jobs: list[str]) -> dict[str, int]:
    first_use, index = {}, 0
    for job in dict.fromkeys(jobs):
        first_use[job] = index = jobs.index(job, index)
        try:
            check_job(access, "submit", app, job)
        except Refusal as refusal:
            raise refusal.at(index) from None
    return first_use


def _arguments(submission: api.Submission) -> str:
    if problem := arguments_problem(arguments := submission.arguments_json or "{}"):
        raise invalid("arguments", problem)
    return arguments


def _key(submission: api.Submission) -> str | None:
    if not ((key := submission.key) or submission.HasField("key")):
        return None
    refuse_if("key", key_problem(key))
    return key


def _if_exists(submission: api.Submission) -> int:
    if (if_exists := submission.if_exists) not in _IF_EXISTS:
        raise invalid("if_exists", f"if_exists is {if_exists}. Use keep, replace or error.")
    if if_exists and if_exists != api.IF_EXISTS_KEEP and not submission.key:
        raise invalid("if_exists", "if_exists needs a key to look for. Give key as well.")
    return if_exists


def _priority(submission: api.Submission) -> int:
    if abs(priority := submission.priority) > limits.PRIORITY:
        raise invalid("priority", f"priority is {priority:,}. Use -1,000 to 1,000.")
    return priority


def _unique_for(submission: api.Submission) -> int | None:
    if unique_for := submission.unique_for_us:
        check_duration("unique_for", unique_for)
        if not submission.key:
            raise invalid("unique_for", "unique_for needs a key to hold. Give key as well.")
    return unique_for or None


def _expires_after(submission: api.Submission) -> int | None:
    if not submission.HasField("expires_after_us"):
        return None
    check_duration("expires", submission.expires_after_us)
    return submission.expires_after_us


def _expires_at(now: int, submission: api.Submission) -> int | None:
    if (expiry := submission.WhichOneof("expiry")) is None:
        return None
    asked = asked_time(submission, now)
    if expiry == "expires_after_us":
        after = submission.expires_after_us
        expires_at, too_soon = max(asked, 0) + after, after == 0
    else:
        expires_at = submission.expires_at_us
        # One that has merely passed is accepted, and expires: the caller may be a late resend.
        too_soon = expires_at <= submission.at_us or now < expires_at <= asked
    if too_soon:
        raise invalid("expires", "expires is not after the due time, so the run could never start.")
    return expires_at


def _context(submission: api.Submission) -> str | None:
    if not (trace := dict(submission.trace)):
        return None
    if (length := sum(map(len, (*trace, *trace.values())))) > limits.TRACE_LENGTH:
        most = limits.TRACE_LENGTH
        raise invalid("trace", f"trace has {length:,} characters. Shorten it to {most:,} or fewer.")
    return RunContext(trace=trace).encode()


def _own_id(app: str, submission: api.Submission) -> RequestId | None:
    given = submission.request_id
    return RequestId.of(given, "Submission", app, submission.job) if given else None
