"""The audit trail: who changed what, and from what to what."""

from datetime import datetime

from flask import Blueprint, request, url_for
from flask.typing import ResponseReturnValue

from tickwell.client import AuditEntry, AuditPage
from tickwell.errors import InvalidInput
from tickwell.values.instants import from_us, to_us
from tickwell_admin.audit_diff import Difference, differences
from tickwell_admin.console.forms import Form
from tickwell_admin.console.i18n import N_
from tickwell_admin.console.nodes import client
from tickwell_admin.console.times import moment_text, parse_time

blueprint = Blueprint("audit", __name__)

PAGE = 50
# An action that is not here is shown by its method's name.
ACTIONS = {
    "ApplyJobs": N_("Saved a job"),
    "PauseJob": N_("Paused a job"),
    "ResumeJob": N_("Resumed a job"),
    "TriggerJob": N_("Ran a job"),
    "BackfillJob": N_("Backfilled a job"),
    "DeleteJob": N_("Deleted a job"),
    "Submit": N_("Submitted a run"),
    "CancelRun": N_("Cancelled a run"),
    "CancelRuns": N_("Cancelled runs"),
    "CancelKeys": N_("Cancelled runs by key"),
    "RescheduleRun": N_("Rescheduled a run"),
    "RescheduleRuns": N_("Rescheduled runs"),
    "RetryRun": N_("Retried a run"),
    "RetryRuns": N_("Retried runs"),
    "DrainExecutor": N_("Drained an executor"),
    "DismissAlert": N_("Dismissed an alert"),
    "PutAlertRules": N_("Changed alert rules"),
    "PutAlertChannel": N_("Saved an alert channel"),
    "DeleteAlertChannel": N_("Deleted an alert channel"),
    "TestAlertChannel": N_("Tested an alert channel"),
    "UpdateApp": N_("Changed an app"),
    "PutCalendar": N_("Saved a calendar"),
    "DeleteCalendar": N_("Deleted a calendar"),
    "UpdateRetention": N_("Changed the retention"),
    "CreateToken": N_("Made a token"),
    "RevokeToken": N_("Revoked a token"),
    "CreateUser": N_("Added a user"),
    "UpdateUser": N_("Changed a user"),
    "DeleteUser": N_("Deleted a user"),
    "CreateLink": N_("Made a link"),
    "RedeemLink": N_("Used a link"),
    "SignIn": N_("Signed in"),
    "ChangePassword": N_("Changed their password"),
}


@blueprint.get("/audit")
def index() -> ResponseReturnValue:
    form, page = Form(request.args.to_dict()), AuditPage((), None)
    try:
        page = client(form["app"] or None).audit_page(
            actor=form["actor"],
            action=form["action"],
            subject=form["subject"],
            since=_time(form, "since"),
            before=_time(form, "before"),
            limit=PAGE,
            cursor=form["cursor"],
        )
    except InvalidInput as error:
        form.errors[error.field or ""] = str(error)
    return form.page(
        "settings/audit.html",
        rows=[(each, to_us(each.at), _url_of(each), _differences(each)) for each in page.entries],
        next_cursor=page.next_cursor,
        apps=[app.name for app in client().apps()],
        actions=ACTIONS,
    )


def _time(form: Form, field: str) -> datetime | None:
    return from_us(parse_time(field, form[field])) if form[field] else None


def _differences(entry: AuditEntry) -> list[Difference]:
    return differences(entry, lambda moment: moment_text(to_us(moment)))


def _url_of(entry: AuditEntry) -> str | None:
    kind, _, name = entry.subject.partition(":")
    if entry.after is None:
        return None
    if kind == "job" and entry.app:
        return url_for("job.show", app=entry.app, job=name)
    if kind == "run" and name.isdecimal():
        return url_for("run.show", id=int(name))
    return url_for("users.show", name=name) if kind == "user" else None
