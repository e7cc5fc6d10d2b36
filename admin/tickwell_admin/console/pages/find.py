"""The search box: a run's id, a key, or words of a job. A lone match is opened."""

from contextlib import suppress

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from tickwell.errors import NotFound
from tickwell.v1 import insight_pb2 as insight
from tickwell.v1 import scheduler_pb2 as api
from tickwell.v1 import types_pb2 as pb
from tickwell.values.limits import LARGEST_ID
from tickwell.values.names import key_problem
from tickwell_admin.console.nodes import call

blueprint = Blueprint("find", __name__)

_MOST = 20


@blueprint.get("/find")
def index() -> ResponseReturnValue:
    text = request.args.get("q", "").strip()[:200]
    jobs = call(insight.SearchJobsRequest(text=text, limit=_MOST), insight.SearchJobsResponse)
    runs: list[pb.Run] = []
    if not key_problem(text):
        by_key = api.ListRunsRequest(filter=api.RunFilter(key=text), limit=_MOST)
        runs += call(by_key, api.ListRunsResponse).runs
    if (digits := text.removeprefix("#")).isdecimal() and 0 < int(digits) <= LARGEST_ID:
        with suppress(NotFound):
            by_id = api.GetRunRequest(run=api.RunSelector(id=int(digits)))
            runs.append(call(by_id, api.GetRunResponse).run)
    listed, name = [each.job for each in jobs.jobs], text.replace(" / ", "/")
    named = [
        job for job in listed if jobs.total == 1 or name in (job.name, f"{job.app}/{job.name}")
    ]
    if len(runs) == 1 and not jobs.total:
        return redirect(url_for("run.show", id=runs[0].id))
    if len(named) == 1 and not runs:
        return redirect(url_for("job.show", app=named[0].app, job=named[0].name))
    return render_template("find.html", text=text, jobs=jobs, runs=runs)
