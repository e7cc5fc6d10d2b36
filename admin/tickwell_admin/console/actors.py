"""Who paused a job or cancelled a run, and when: the next question after "why didn't it run?"."""

from tickwell.client import AuditEntry
from tickwell.v1 import types_pb2 as pb
from tickwell_admin.console.nodes import client

_LOOKED_AT = 50


def who_paused(job: pb.Job) -> AuditEntry | None:
    """None if it began paused, or the trail no longer says."""
    if not job.paused:
        return None
    subject = f"app:{job.app}" if job.app_paused else f"job:{job.name}"
    for entry in client(job.app).audit_page(subject=subject, limit=_LOOKED_AT).entries:
        was, is_now = (bool((each or {}).get("paused")) for each in (entry.before, entry.after))
        if was != is_now:
            return entry if is_now else None
    return None


def who_cancelled(run: pb.Run) -> AuditEntry | None:
    """None if a service did, or it was one of many."""
    if run.state != pb.RUN_STATE_CANCELLED:
        return None
    found = client(run.app).audit_page(subject=f"run:{run.id}", action="CancelRun", limit=1)
    return next(iter(found.entries), None)
