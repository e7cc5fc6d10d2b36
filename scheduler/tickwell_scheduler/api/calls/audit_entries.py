"""Reads the audit trail."""

import json

from tickwell.v1 import accounts_pb2 as pb
from tickwell.values import limits
from tickwell.values.grants import EVERY_APP, Action
from tickwell.values.text import storable
from tickwell_scheduler.api.call import Call
from tickwell_scheduler.api.checks import cursor_numbers, page_size
from tickwell_scheduler.api.finding import check_app
from tickwell_scheduler.api.grants import Access
from tickwell_scheduler.store import audit
from tickwell_scheduler.store.audit import AuditQuery, Entry

# On call, a viewer needs to know who paused a job. Any other action is for administrators.
OPEN_TO_VIEWERS = (
    *("Submit", "CancelRun", "RescheduleRun", "RetryRun", "RetryRuns"),
    *("ApplyJobs", "DeleteJob", "PauseJob", "ResumeJob", "TriggerJob", "BackfillJob"),
    *("CancelRuns", "CancelKeys", "RescheduleRuns", "DrainExecutor"),
    *("UpdateApp", "PutCalendar", "DeleteCalendar", "DismissAlert", "PutAlertRules"),
)


async def list_audit_entries(
    call: Call, request: pb.ListAuditEntriesRequest
) -> pb.ListAuditEntriesResponse:
    if request.app:
        check_app(call.access, "view", request.app)
    limit = page_size("limit", request.limit)
    (below_id,) = cursor_numbers(request.cursor, 1) if request.cursor else (None,)
    kind, _, name = request.subject.rpartition(":")
    asked = {"app": request.app, "actor": request.actor, "action": request.action}
    query = AuditQuery(
        administered=_apps(call.access, "admin"),
        viewed=_apps(call.access, "view"),
        open_actions=OPEN_TO_VIEWERS,
        equal={
            field: storable(value.strip()[: limits.KEY_LENGTH])
            for field, value in (asked | {"kind": kind, "name": name}).items()
        },
        since=request.from_at_us,
        before=request.before_at_us,
    )
    found, more = await call.node.database.read(lambda tx: audit.page(tx, query, below_id, limit))
    return pb.ListAuditEntriesResponse(
        entries=[_view(call.access, entry_id, entry) for entry_id, entry in found.items()],
        next_cursor=str(min(found)) if more and found else "",
    )


def _apps(access: Access, action: Action) -> list[str] | None:
    apps = access.apps(action)
    return None if EVERY_APP in apps else apps


def _view(access: Access, entry_id: int, entry: Entry) -> pb.AuditEntry:
    before, after = entry.before_json, entry.after_json
    if not access.allows("admin", entry.app):
        before, after = _without_programs(before, after)
    return pb.AuditEntry(
        id=entry_id,
        at_us=entry.at,
        actor=entry.actor,
        by_token=bool(entry.by_token),
        action=entry.action,
        app=entry.app,
        subject=f"{entry.kind}:{entry.name}" if entry.kind else "",
        before_json=before,
        after_json=after,
    )


def _without_programs(before: str, after: str) -> tuple[str, str]:
    """Leaves only a program's kind, wherever it is, and whether it has changed."""
    programs = []

    def hide(fields: dict[str, object]) -> dict[str, object]:
        if isinstance(program := fields.get("program"), dict):
            programs.append(program)
            text = "(hidden)" if program == programs[0] else "(hidden, and changed)"
            fields["program"] = dict.fromkeys(program, text)
        return fields

    def hidden(side: str) -> str:
        return side and json.dumps(json.loads(side, object_hook=hide), ensure_ascii=False)

    return hidden(before), hidden(after)
