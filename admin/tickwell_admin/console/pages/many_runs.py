"""Cancelling, rescheduling or retrying a selection of runs, or all that match a filter."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from flask import Blueprint, abort, request, url_for
from flask.typing import ResponseReturnValue

from tickwell.v1 import scheduler_pb2 as api
from tickwell.v1 import types_pb2 as pb
from tickwell_admin.console.cookies import done
from tickwell_admin.console.forms import Form
from tickwell_admin.console.i18n import _, ngettext
from tickwell_admin.console.nodes import call
from tickwell_admin.console.run_filters import filter_parameters, run_filter
from tickwell_admin.console.security import local_url
from tickwell_admin.console.states import STATES, UNFINISHED
from tickwell_admin.console.times import now_us, parse_due
from tickwell_admin.console.viewer import viewer

blueprint = Blueprint("many_runs", __name__)

# A million runs take more than one request. The page shows how far it is, and sends itself on.
STINT_SECONDS = 3.0


@dataclass
class Progress:
    """The form carries this from one request to the next."""

    shown_at: int  # Runs made after the viewer was told the count are left alone.
    cursor: str = ""
    changed: int = 0
    unchanged: int = 0
    due_at: int = 0


@blueprint.route("/runs/<any(cancel, reschedule, retry):action>", methods=["GET", "POST"])
def act(action: str) -> ResponseReturnValue:
    if not viewer().can_somewhere("submit"):
        abort(403)
    form = Form({"when": "now"})
    progress = Progress(_carried(form, "shown_at") or now_us(), form["cursor"])
    for name in ("changed", "unchanged", "due_at"):
        setattr(progress, name, _carried(form, name))
    wanted = _narrowed(run_filter(), action, progress.shown_at)
    back = local_url(request.args.get("back"), url_for("runs.index", **filter_parameters()))  # type: ignore[arg-type]
    if form.submitted and wanted:
        with form.catching({"at": "when", "delay": "when"}):
            stop_at = time.monotonic() + STINT_SECONDS
            _STEPS[action](wanted, progress, form)
            while progress.cursor and time.monotonic() < stop_at:
                _STEPS[action](wanted, progress, form)
            if not progress.cursor:
                tone = "warn" if progress.unchanged or not progress.changed else "good"
                return done(_outcome(action, progress), back, tone)
    counted = call(api.CountRunsRequest(filter=wanted), api.CountRunsResponse) if wanted else None
    counts = (
        [each for each in counted.counts if each.count.value or each.count.more] if counted else []
    )
    return form.page(
        "runs/many.html", action=action, wanted=wanted, counts=counts, progress=progress, back=back
    )


def _carried(form: Form, name: str) -> int:
    return min(max(form.values.get(name, 0, type=int), 0), 2**62)


def _narrowed(wanted: api.RunFilter, action: str, shown_at: int) -> api.RunFilter | None:
    """To the states that the action is for. None if that leaves nothing."""
    ended = [state for state in STATES if state not in UNFINISHED]
    possible = {"cancel": UNFINISHED, "reschedule": UNFINISHED[:1], "retry": ended}[action]
    # Nobody who retries everything means to repeat what succeeded.
    by_default = [pb.RUN_STATE_FAILED] if action == "retry" and not wanted.ids else possible
    wanted.states[:] = [state for state in wanted.states or by_default if state in possible]
    wanted.not_retried = action == "retry"
    if not wanted.ids:
        wanted.created_before_at_us = min(wanted.created_before_at_us or shown_at, shown_at)
    return wanted if wanted.states else None


def _cancel(wanted: api.RunFilter, progress: Progress, form: Form) -> None:
    asked = api.CancelRunsRequest(filter=wanted, cursor=progress.cursor, kill=bool(form["kill"]))
    answer = call(asked, api.CancelRunsResponse)
    progress.cursor = answer.next_cursor
    progress.changed += answer.cancelled
    progress.unchanged += answer.already_started


def _reschedule(wanted: api.RunFilter, progress: Progress, form: Form) -> None:
    if not progress.cursor:
        progress.due_at = parse_due("when", form["when"])
    asked = api.RescheduleRunsRequest(filter=wanted, cursor=progress.cursor, at_us=progress.due_at)
    answer = call(asked, api.RescheduleRunsResponse)
    progress.cursor = answer.next_cursor
    progress.changed += answer.rescheduled
    progress.unchanged += answer.would_expire


def _retry(wanted: api.RunFilter, progress: Progress, _form: Form) -> None:
    answer = call(
        api.RetryRunsRequest(filter=wanted, cursor=progress.cursor), api.RetryRunsResponse
    )
    progress.cursor = answer.next_cursor
    progress.changed += answer.retried


_STEPS: dict[str, Callable[[api.RunFilter, Progress, Form], None]] = {
    "cancel": _cancel,
    "reschedule": _reschedule,
    "retry": _retry,
}


def _outcome(action: str, progress: Progress) -> str:
    count, left = progress.changed, f"{progress.unchanged:,}"
    if action == "retry":
        return ngettext("Retried %(num)s run.", "Retried %(num)s runs.", count)
    if action == "cancel":
        said = ngettext("Cancelled %(num)s run.", "Cancelled %(num)s runs.", count)
        rest = _("%(count)s had started, and will not be tried again.", count=left)
    else:
        said = ngettext("Rescheduled %(num)s run.", "Rescheduled %(num)s runs.", count)
        rest = _("%(count)s would have expired by then, and did not move.", count=left)
    return f"{said} {rest}" if progress.unchanged else said
