"""The list of runs."""

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from tickwell.v1 import scheduler_pb2 as api
from tickwell_admin.console.forms import Form
from tickwell_admin.console.nodes import app_names, call
from tickwell_admin.console.run_filters import RENAMES, filter_parameters, run_filter

blueprint = Blueprint("runs", __name__)

_PAGE = 50


@blueprint.get("/runs")
def index() -> ResponseReturnValue:
    form = Form(filter_parameters())
    found, counts, apps = api.ListRunsResponse(), {}, app_names()
    with form.catching(RENAMES):
        wanted = run_filter()
        asked = api.ListRunsRequest(
            filter=wanted, limit=_PAGE, cursor=request.args.get("cursor", "")
        )
        found = call(asked, api.ListRunsResponse)
        wanted.ClearField("states")
        counted = call(api.CountRunsRequest(filter=wanted), api.CountRunsResponse)
        counts = {each.state: each.count for each in counted.counts}
    return form.page(
        "runs/index.html", found=found, counts=counts, apps=apps, parameters=filter_parameters()
    )
