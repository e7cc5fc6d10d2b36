"""Executors and nodes."""

from flask import Blueprint, abort, render_template, request, url_for
from flask.typing import ResponseReturnValue

from tickwell.v1 import insight_pb2 as insight
from tickwell_admin.console.cookies import done
from tickwell_admin.console.i18n import _
from tickwell_admin.console.nodes import app_names, call, status
from tickwell_admin.console.security import local_url

blueprint = Blueprint("executors", __name__)

_PAGE = 100


@blueprint.get("/executors")
def index() -> str:
    app, text = request.args.get("app", ""), request.args.get("q", "").strip().lower()
    executors = [
        each
        for each in sorted(status().executors, key=lambda each: (each.app, each.name))
        if app in ("", each.app)
        and text in " ".join([each.name, *map("=".join, each.labels.items())]).lower()
    ]
    start = max(request.args.get("cursor", 0, type=int), 0)
    return render_template(
        "executors/index.html",
        apps=app_names(),
        total=len(executors),
        executors=executors[start : start + _PAGE],
        next_cursor=start + _PAGE if start + _PAGE < len(executors) else None,
    )


@blueprint.get("/apps/<app>/executor")
def show(app: str) -> str:
    """Its name may be any text, so it is not in the path."""
    name = request.args.get("name", "")
    found = [each for each in status().executors if (each.app, each.name) == (app, name)]
    if not found:
        abort(410, _("This executor has gone. Every start of a process is a new one."))
    asked = insight.ListHandlersRequest(
        app=app, executor=name, cursor=request.args.get("cursor", "")
    )
    handlers = call(asked, insight.ListHandlersResponse)
    return render_template("executors/show.html", executor=found[0], handlers=handlers)


@blueprint.post("/apps/<app>/executor/drain")
def drain(app: str) -> ResponseReturnValue:
    name, undo = request.form["executor"], "undo" in request.form
    call(
        insight.DrainExecutorRequest(app=app, executor=name, undo=undo),
        insight.DrainExecutorResponse,
    )
    drained = _("%(name)s gets no new work. What it holds will finish.", name=name)
    message = _("%(name)s gets work again.", name=name) if undo else drained
    return done(message, local_url(request.form.get("back"), url_for(".index")))
