"""Checks a call's submissions, and drafts the runs that they ask for."""

from dataclasses import dataclass, field

from tickwell.v1 import scheduler_pb2 as api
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

# A submission's job, due time and arguments; then its priority, key, expires_at, expires_after,
# unique_for and context, in the order of `NewRun`.
Options = tuple[int, str | None, int | None, int | None, int | None, str | None]
Draft = tuple[str, int, str, Options]


@dataclass(slots=True)
class Order:
    """One call's submissions, checked. The dictionaries are by a submission's index."""

    access: Access
    app: str
    accept_undeclared: bool
    from_run_id: int
    size: int
    request_id: RequestId | None
    fingerprint: str = ""
    drafts: list[Draft] = field(default_factory=list)
    first_use: dict[str, int] = field(default_factory=dict)  # Of each job's name.
    keys: dict[int, tuple[str, str]] = field(default_factory=dict)  # Job and key.
    if_exists: dict[int, int] = field(default_factory=dict)
    own_ids: dict[int, tuple[RequestId, str]] = field(default_factory=dict)  # With a fingerprint.


def check_order(request: api.SubmitRequest, access: Access, now: int) -> Order:
    app = request.app
    check_name("app", app)
    size = request.ByteSize()
    if len(request.submissions) > limits.SUBMISSIONS_PER_CALL or size > limits.SUBMIT_CALL_BYTES:
        raise invalid(
            "submissions",
            f"The call has {len(request.submissions):,} submissions in {size:,} bytes. "
            "Split it: one call takes 10,000, and 2 MiB.",
        )
    request_id = RequestId.of(request.request_id, "Submit", app) if request.request_id else None
    order = Order(access, app, request.accept_undeclared, request.from_run_id, size, request_id)
    for index, submission in enumerate(request.submissions):
        try:
            order.drafts.append(_draft(order, index, submission, now))
        except Refusal as refusal:
            raise refusal.at(index) from None
    if request_id:
        order.fingerprint = _fingerprint(order.drafts)
    return order


def _fingerprint(drafts: list[Draft]) -> str:
    """What a resend must repeat. Not its times, which a caller may well work out afresh."""
    gists = [f"{job}\0{options[1]}\0{arguments}" for job, _, arguments, options in drafts]
    return fingerprint_of("\0".join(gists).encode())


def _draft(order: Order, index: int, submission: api.Submission, now: int) -> Draft:
    job = submission.job
    if job not in order.first_use:
        check_job(order.access, "submit", order.app, job)
        order.first_use[job] = index
    arguments = submission.arguments_json or "{}"
    if problem := arguments_problem(arguments):
        raise invalid("arguments", problem)
    asked = asked_time(submission, now)
    options = _options(submission, asked, now)
    draft = (job, asked if asked > now else now, arguments, options)
    if (key := options[1]) is not None:
        order.keys[index] = (job, key)
    if if_exists := submission.if_exists:
        if if_exists not in _IF_EXISTS:
            raise invalid("if_exists", f"if_exists is {if_exists}. Use keep, replace or error.")
        if key is None and if_exists != api.IF_EXISTS_KEEP:
            raise invalid("if_exists", "if_exists needs a key to look for. Give key as well.")
        order.if_exists[index] = if_exists
    if own_id := submission.request_id:
        request_id = RequestId.of(own_id, "Submission", order.app, job)
        order.own_ids[index] = (request_id, _fingerprint([draft]))
    return draft


def _options(submission: api.Submission, asked: int, now: int) -> Options:
    key = None
    if submission.HasField("key"):
        refuse_if("key", key_problem(key := submission.key))
    if (priority := submission.priority) and abs(priority) > limits.PRIORITY:
        raise invalid("priority", f"priority is {priority:,}. Use -1,000 to 1,000.")
    if unique_for := submission.unique_for_us:
        check_duration("unique_for", unique_for)
        if key is None:
            raise invalid("unique_for", "unique_for needs a key to hold. Give key as well.")
    context = _context(submission) if submission.trace else None
    if (expiry := submission.WhichOneof("expiry")) is None:
        return (priority, key, None, None, unique_for or None, context)

    if expiry == "expires_after_us":
        check_duration("expires", after := submission.expires_after_us)
        expires_at, too_soon = max(asked, 0) + after, after == 0
    else:
        after, expires_at = None, submission.expires_at_us
        # One that has merely passed is accepted, and expires: the caller may be a late resend.
        too_soon = expires_at <= submission.at_us or now < expires_at <= asked
    if too_soon:
        raise invalid("expires", "expires is not after the due time, so the run could never start.")
    return (priority, key, expires_at, after, unique_for or None, context)


def _context(submission: api.Submission) -> str:
    trace = dict(submission.trace)
    if (length := sum(map(len, (*trace, *trace.values())))) > limits.TRACE_LENGTH:
        most = limits.TRACE_LENGTH
        raise invalid("trace", f"trace has {length:,} characters. Shorten it to {most:,} or fewer.")
    return RunContext(trace=trace).encode()
