"""Writes the audit trail. `Call.once` does so for every call, in the call's own transaction."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import msgspec
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message

from tickwell.values import limits
from tickwell.values.text import storable
from tickwell_scheduler.api.grants import Access
from tickwell_scheduler.api.redaction import redacted
from tickwell_scheduler.jobs.definition import decode, overrides_of
from tickwell_scheduler.store import audit
from tickwell_scheduler.store.jobs import PAUSED_ITSELF, JobRow
from tickwell_scheduler.store.tx import Tx

State = Message | Mapping[str, object] | None

# What services do all day. With a token it is no act of management, and costs no entry.
_ROUTINE = {"Submit", "CancelRun", "CancelKeys", "RescheduleRun"}


class Change(NamedTuple):
    app: str  # Empty unless it is within one app.
    subject: str  # A kind and a name, such as "job:backup".
    before: State = None
    after: State = None


def action_of(request: Message) -> str:
    return type(request).__name__.removesuffix("Request")


def is_audited(access: Access, request: Message) -> bool:
    routine = action_of(request) in _ROUTINE and not getattr(request, "kill", False)
    return access.is_person or not routine


def as_asked(request: Message, app: str) -> Change:
    """For a handler that does not say what it changed."""
    asked = fields_of(request)
    for said_elsewhere in ("request_id", "app"):
        asked.pop(said_elsewhere, None)
    subject = f"job:{asked.pop('job')}" if "job" in asked else f"app:{app}" if app else ""
    return Change(app, subject, after=asked)


def job_change(before: JobRow | None, after: JobRow | None, note: str = "") -> Change:
    job = after or before
    assert job is not None
    old, new = _job_state(before), _job_state(after)
    return Change(job.app, f"job:{job.name}", old, new | {"note": note} if new and note else new)


def record(tx: Tx, access: Access, request: Message, changes: Iterable[Change], now: int) -> None:
    who_and_what = (now, access.name, int(not access.is_person), action_of(request))
    entries = []
    for app, subject, before, after in tx.paced(changes):
        kind, _, name = storable(subject).partition(":")
        states = _json(before), _json(after)
        if states[0] != states[1]:
            where = (storable(app)[: limits.NAME_LENGTH], kind, name[: limits.KEY_LENGTH])
            entries.append(audit.Entry(*who_and_what, *where, *states))
    audit.add(tx, entries)


def fields_of(message: Message) -> dict[str, Any]:
    return MessageToDict(redacted(message), preserving_proto_field_name=True)


def _json(state: State) -> str:
    if state is None:
        return ""
    fields = fields_of(state) if isinstance(state, Message) else state
    return msgspec.json.encode(fields, order="sorted").decode()


def _job_state(job: JobRow | None) -> dict[str, Any] | None:
    if job is None:
        return None
    state = fields_of(decode(job.definition))
    if "name" in state.get("calendar", ()):
        state["calendar"].pop("days", None)  # They are the named calendar's.
    state |= {"name": job.name, "paused": bool(job.paused & PAUSED_ITSELF)}
    if overridden := overrides_of(job).set_fields:
        state["overridden"] = list(overridden)
    return state
