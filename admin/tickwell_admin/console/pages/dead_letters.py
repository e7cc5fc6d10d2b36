"""Failed runs that nobody has retried, grouped by their error."""

from flask import Blueprint, render_template, request

from tickwell.v1 import scheduler_pb2 as api
from tickwell_admin.console.nodes import app_names, call
from tickwell_admin.console.run_filters import run_filter

blueprint = Blueprint("dead_letters", __name__)


@blueprint.get("/dead-letters")
def index() -> str:
    asked = api.ListErrorGroupsRequest(filter=run_filter(), cursor=request.args.get("cursor", ""))
    asked.filter.not_retried = True
    found = call(asked, api.ListErrorGroupsResponse)
    return render_template("runs/dead_letters.html", found=found, apps=app_names())
