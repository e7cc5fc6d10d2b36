"""Submit one run, or any number."""

from collections import deque
from collections.abc import Iterable
from typing import Unpack

from tickwell.arguments import Arguments
from tickwell.checks import refuse_unknown
from tickwell.client.base import BaseClient
from tickwell.client.change import Change, reword
from tickwell.client.plan import Plan, Try
from tickwell.client.results import SubmittedRun, read_submitted
from tickwell.client.splitting import Batch, split
from tickwell.client.submission import Submission, SubmitOptions, fill
from tickwell.context import running
from tickwell.errors import InvalidInput, TickwellError
from tickwell.tracing import current_trace
from tickwell.v1 import scheduler_pb2 as api
from tickwell.values.enums import STATES
from tickwell.values.text import quoted

IN_FLIGHT = 3  # Batches: one in SQL, one in the node, and one on its way.

_OPTIONS = tuple(SubmitOptions.__annotations__)


def submit(
    client: BaseClient,
    job: str,
    arguments: Arguments | None = None,
    *,
    accept_undeclared: bool = False,
    **options: Unpack[SubmitOptions],
) -> Plan[SubmittedRun]:
    """Stores one run of a job, and returns once it is safe. See `Submission` for the options.

    A job that no executor has ever declared is `NotFound`, unless `accept_undeclared`.
    """
    with Change(options.pop("request_id", None)) as request_id:
        refuse_unknown(options, _OPTIONS, of="a submission")
        request = api.SubmitRequest()
        _address(request, client.required_app(), accept_undeclared)
        message = request.submissions.add(request_id=request_id)
        fill(message, Submission(job, arguments, **options), current_trace())
        response = yield from client.nodes.call(request, api.SubmitResponse, mergeable=True)
    return read_submitted(response.runs[0], job, options.get("key"))


def submit_many(
    client: BaseClient,
    submissions: Iterable[Submission],
    *,
    accept_undeclared: bool = False,
    request_id: str | None = None,
) -> Plan[list[SubmittedRun]]:
    """Stores any number of runs, and returns them in the same order.

    All are checked before any is sent. They are then stored in batches, each whole or not at all.
    On a failure, `error.item` is the index of the submission at fault, and `error.stored` has the
    runs of the first submissions, which were stored.
    """
    change = Change(request_id)
    stored: list[SubmittedRun] = []
    try:
        app = client.required_app()
        batches = split(_as_list(submissions))
        for number, batch in enumerate(batches):
            batch.request.request_id = change.part(number)
            _address(batch.request, app, accept_undeclared)
        yield from _store(client, batches, stored)
    except TickwellError as error:
        error.stored = stored
        if error.item is not None:
            reword(error, f"submissions[{error.item}]: {error}")
        so_far = f"The first {len(stored):,} submissions were stored (see error.stored)"
        change.complete(error, so_far if stored else "")
        raise
    return stored


def _store(client: BaseClient, batches: list[Batch], stored: list[SubmittedRun]) -> Plan[None]:
    known_jobs: set[str] = set()
    started: deque[Try] = deque()  # The first unanswered batches, if they were sent ahead.
    for number, batch in enumerate(batches):
        try:
            response = yield from client.nodes.call(
                batch.request, api.SubmitResponse, started=started.popleft() if started else None
            )
        except TickwellError as error:
            error.item = None if error.item is None else batch.first + error.item
            error.outcome_unknown |= bool(started)
            raise
        known_jobs |= batch.jobs
        following = batches[number + 1 : number + 1 + IN_FLIGHT]
        for position, later in enumerate(following[len(started) :], len(started)):
            if not all(later.may_overlap(each, known_jobs) for each in following[:position]):
                break
            started.append(client.nodes.head_start(later.request))
        stored += [
            SubmittedRun(
                run.run_id, each.job, each.key, STATES[run.state], run.created, run.due_at_us
            )
            for each, run in zip(batch.submissions, response.runs, strict=True)
        ]


def _address(request: api.SubmitRequest, app: str, accept_undeclared: bool) -> None:
    request.app = app
    request.accept_undeclared = bool(accept_undeclared)
    if run := running.get(None):
        request.from_run_id = run.id


def _as_list(submissions: Iterable[Submission]) -> list[Submission]:
    if not isinstance(submissions, Iterable) or isinstance(submissions, str):
        raise InvalidInput(
            f"submissions is {quoted(submissions)}. Give a list of Submission.", field="submissions"
        )
    return list(submissions)
