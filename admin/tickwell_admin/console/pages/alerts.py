"""The alerts that are open, and those that have closed lately."""

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from tickwell.v1 import alerts_pb2 as pb
from tickwell.values.limits import LARGEST_ID
from tickwell_admin.alert_terms import KIND_NAMES
from tickwell_admin.console.cookies import done
from tickwell_admin.console.i18n import N_, _
from tickwell_admin.console.nodes import call
from tickwell_admin.console.security import local_url

blueprint = Blueprint("alerts", __name__)

LABELS = {
    "failing": N_("Failing"),
    "running-long": N_("Running long"),
    "overdue": N_("Overdue"),
    "skipping": N_("Skipping ticks"),
    "behind": N_("Behind"),
    "no-executor": N_("No executor"),
    "clock-off": N_("Clock is off"),
    "bad-schedule": N_("Cannot tick"),
}


@blueprint.app_template_filter()
def alert_kind(kind: pb.AlertKind.ValueType) -> str:
    return KIND_NAMES.get(kind, "")


@blueprint.app_template_filter()
def alert_label(kind: pb.AlertKind.ValueType) -> str:
    return _(LABELS.get(alert_kind(kind), N_("Alert")))


@blueprint.get("/alerts")
def index() -> ResponseReturnValue:
    closed = bool(request.args.get("closed"))
    asked = pb.ListAlertsRequest(
        app=request.args.get("app", ""),
        job=request.args.get("job", ""),
        closed=closed,
        include_muted=True,
        limit=50,
        cursor=request.args.get("cursor", ""),
    )
    found = call(asked, pb.ListAlertsResponse)
    channels = call(pb.ListAlertChannelsRequest(), pb.ListAlertChannelsResponse).channels
    return render_template("alerts/index.html", found=found, closed=closed, channels=channels)


@blueprint.post(f"/alerts/<int(max={LARGEST_ID}):id>/dismiss")
def dismiss(id: int) -> ResponseReturnValue:
    call(pb.DismissAlertRequest(id=id), pb.DismissAlertResponse)
    back = local_url(request.form.get("back"), url_for(".index"))
    return done(_("Dismissed. The job's next failure opens a new alert."), back)
