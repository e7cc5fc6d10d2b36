"""Makes the calls that entries ask for, and tells a refusal from an outage."""

from contextvars import Context

from tickwell.client import Client, SubmitOptions
from tickwell.context import CurrentRun, running
from tickwell.errors import InvalidInput, KeyExists, NotFound, PermissionDenied, WrongState
from tickwell.outbox.entry import Call
from tickwell.v1.executor_pb2 import Start

Refusal = InvalidInput | KeyExists | NotFound | PermissionDenied | WrongState

# A node names one bad submission at a time, so many of them are found faster singly.
BATCH_TRIES = 3


def send(client: Client, call: Call) -> Refusal | None:
    """Gives the cluster's refusal, if any. Raises a failure that is not the call's own fault."""
    try:
        Context().run(_send, client, call)
    except Exception as error:
        if isinstance(error, Refusal):
            return error
        raise
    return None


def send_together(client: Client, calls: dict[int, Call]) -> list[int]:
    """Takes submissions by their entries' ids, and gives the ids of those that were stored."""
    ids = list(calls)
    for _ in range(min(BATCH_TRIES, len(ids))):
        try:
            client.submit_many([calls[each].submission() for each in ids], accept_undeclared=True)
        except Exception as error:
            if not isinstance(error, Refusal):
                raise
            del ids[error.item or 0]
        else:
            return ids
    return []


def _send(client: Client, call: Call) -> None:
    job, key, request_id = call.job, call.key, call.request_id
    if call.action == "cancel":
        client.cancel(job, key=key, kill=call.kill, accept_undeclared=True, request_id=request_id)
    elif call.action == "reschedule":
        client.reschedule(job, key=key, at=call.at, accept_undeclared=True, request_id=request_id)
    else:
        if call.from_run_id:
            running.set(CurrentRun(Start(run_id=call.from_run_id)))
        submission = call.submission()
        options = {name: getattr(submission, name) for name in SubmitOptions.__annotations__}
        client.submit(job, submission.arguments, accept_undeclared=True, **options)
