"""Turns whatever a handler returned or raised into something that can be reported."""

import traceback
from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec

from tickwell.context import GiveUp, Snooze
from tickwell.v1 import types_pb2 as types
from tickwell.values.durations import format_duration
from tickwell.values.text import cut, cut_json

_OWN_MODULES = "tickwell.executor."


class Ending(NamedTuple):
    outcome: types.Outcome.ValueType
    result_json: str = ""
    error: str = ""
    traceback: str = ""
    snooze_us: int = 0


SUCCEEDED = Ending(types.OUTCOME_SUCCEEDED)
HANDED_BACK = Ending(types.OUTCOME_HANDED_BACK)
SHUT_DOWN = Ending(types.OUTCOME_INTERRUPTED, error="Cut short: its executor was shutting down.")
KILLED = Ending(types.OUTCOME_KILLED, error="Killed, as the leader asked.")


def timed_out(timeout_us: int) -> Ending:
    return Ending(types.OUTCOME_TIMED_OUT, error=f"Timed out after {format_duration(timeout_us)}.")


def failed(why: str) -> Ending:
    return Ending(types.OUTCOME_FAILED, error=cut(why))


def returned(value: object) -> Ending:
    """The work is done, so a value that JSON cannot hold must not make it run again."""
    if value is None:
        return SUCCEEDED
    try:
        text = _encode(value).decode()
    except BaseException:
        text = _encode(cut(_shown(repr, value))).decode()
    return Ending(types.OUTCOME_SUCCEEDED, result_json=cut_json(text))


def raised(error: BaseException) -> Ending:
    request = error
    # A task group wraps what is raised inside it.
    while isinstance(request, BaseExceptionGroup) and len(request.exceptions) == 1:
        request = request.exceptions[0]
    if isinstance(request, Snooze):
        return Ending(types.OUTCOME_SNOOZED, snooze_us=request.delay_us)
    kind, message = type(request).__name__, _shown(str, request)
    if isinstance(request, GiveUp):
        outcome, summary = types.OUTCOME_GAVE_UP, message or kind
    else:
        outcome, summary = types.OUTCOME_FAILED, f"{kind}: {message}" if message else kind
    return Ending(outcome, error=cut(summary), traceback=cut(_shown(_traceback, error)))


def stopped(reason: Ending, own: Ending) -> Ending:
    """A stopped handler may have caught that and returned, but its work is still not done.

    Its traceback is kept, since it shows where the handler was.
    """
    return reason._replace(traceback=own.traceback)


def _traceback(error: BaseException) -> str:
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__name__", "").startswith(_OWN_MODULES):
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames)) if frames else ""


def _shown(show: Callable[[Any], str], value: object) -> str:
    try:
        return show(value)
    except BaseException:
        return f"<unprintable {type(value).__name__}>"


def _stand_in(value: Any) -> object:
    return value.model_dump(mode="json") if hasattr(value, "model_dump") else repr(value)


_encode = msgspec.json.Encoder(enc_hook=_stand_in).encode
