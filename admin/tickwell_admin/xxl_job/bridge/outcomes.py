"""What a callback, or the lack of one, says of an attempt. Pure."""

from tickwell.v1 import types_pb2 as pb
from tickwell.v1.executor_pb2 import Result
from tickwell.values.durations import format_duration
from tickwell.values.text import cut, cut_json, storable
from tickwell_admin.xxl_job.bridge.memos import Kind, Ticket
from tickwell_admin.xxl_job.bridge.messages import SUCCESS, TIMEOUT, Callback, json_of, text_of


def called_back(callback: Callback, ticket: Ticket | None, now: int) -> Result:
    """There is no ticket for an attempt whose run has been given up."""
    message = text_of(callback.message).strip()
    stopped = _stopped(ticket, now) if ticket else None
    # The Go executor reports success for any handler that returns, even one that it has cancelled.
    if callback.code == SUCCESS and not (stopped and ticket and ticket.kind is Kind.GO):
        value = cut_json(storable(json_of(callback.message))) if message else ""
        return Result(outcome=pb.OUTCOME_SUCCEEDED, result_json=value)
    if stopped:
        return stopped
    outcome = pb.OUTCOME_TIMED_OUT if callback.code == TIMEOUT else pb.OUTCOME_FAILED
    error = _gist(message) or f"The executor reported code {callback.code}, with no message."
    return Result(
        outcome=outcome, error=cut(error), traceback="" if error == message else cut(message)
    )


def unheard_of(ticket: Ticket, since: int, why: str) -> Result:
    """For an attempt that its executor has not confirmed `since` then."""
    return _stopped(ticket, since) or lost(why)


def lost(why: str) -> Result:
    return Result(outcome=pb.OUTCOME_LOST, error=cut(f"The attempt was lost: {why}."))


def failed(why: str) -> Result:
    return Result(outcome=pb.OUTCOME_FAILED, error=cut(why))


def handed_back() -> Result:
    return Result(outcome=pb.OUTCOME_HANDED_BACK)


def _gist(message: str) -> str:
    """A Java executor sends a stack trace, in which reflection has wrapped the handler's error."""
    first_line = message.partition("\n")[0].strip()
    if first_line == "java.lang.reflect.InvocationTargetException":
        return message.partition("\nCaused by: ")[2].partition("\n")[0].strip() or first_line
    return first_line


def _stopped(ticket: Ticket, now: int) -> Result | None:
    if ticket.killed:
        return Result(outcome=pb.OUTCOME_KILLED)
    if ticket.is_overdue(now):
        error = f"The attempt timed out after {format_duration(ticket.timeout)}."
        return Result(outcome=pb.OUTCOME_TIMED_OUT, error=error)
    return None
