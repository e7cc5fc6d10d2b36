"""The list of jobs."""

from flask import Blueprint, render_template, request

from tickwell.v1 import insight_pb2 as insight
from tickwell_admin.console.i18n import N_
from tickwell_admin.console.nodes import app_names, call
from tickwell_admin.console.states import CONDITIONS, condition_word

blueprint = Blueprint("jobs", __name__)

_FILTERS = {condition: look.label for condition, look in CONDITIONS.items()} | {
    insight.JOB_CONDITION_SCHEDULED: N_("Scheduled"),
    insight.JOB_CONDITION_PROGRAM: N_("Scripts and calls"),
}


@blueprint.get("/jobs")
def index() -> str:
    asked = insight.SearchJobsRequest(
        app=request.args.get("app", ""),
        text=request.args.get("q", "")[:200],
        conditions=[each for each in _FILTERS if condition_word(each) == request.args.get("only")],
        cursor=request.args.get("cursor", ""),
        recent=12,
    )
    return render_template(
        "jobs/index.html",
        found=call(asked, insight.SearchJobsResponse),
        apps=app_names(),
        filters={condition_word(each): label for each, label in _FILTERS.items()},
    )
