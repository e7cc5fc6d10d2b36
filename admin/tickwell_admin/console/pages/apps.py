"""The apps, and the switches that hold for all of an app's jobs."""

from collections import Counter

from flask import Blueprint, request, url_for
from flask.typing import ResponseReturnValue

from tickwell.v1 import scheduler_pb2 as api
from tickwell_admin.console.cookies import done
from tickwell_admin.console.forms import Form
from tickwell_admin.console.i18n import _
from tickwell_admin.console.nodes import call, client, status

blueprint = Blueprint("apps", __name__)


@blueprint.route("/apps", methods=["GET", "POST"])
def index() -> ResponseReturnValue:
    form = Form()
    if form.submitted:
        with form.catching():
            call(api.UpdateAppRequest(app=form["app"]), api.UpdateAppResponse)
            return done(_("Added the app %(name)s.", name=form["app"]), url_for(".index"))
    executors = Counter(each.app for each in status().executors if each.connected)
    return form.page("settings/apps.html", apps=client().apps(), executors=executors)


@blueprint.post("/apps/<app>/pause")
def pause(app: str) -> ResponseReturnValue:
    client(app).pause_app()
    return done(_("Paused every job of %(name)s.", name=app), url_for(".index"))


@blueprint.post("/apps/<app>/resume")
def resume(app: str) -> ResponseReturnValue:
    client(app).resume_app()
    message = _("Resumed %(name)s. Jobs that were paused one by one stay paused.", name=app)
    return done(message, url_for(".index"))


@blueprint.post("/apps/<app>/new-schedules")
def new_schedules(app: str) -> ResponseReturnValue:
    if client(app).pause_new_schedules(bool(request.form.get("paused"))).pause_new_schedules:
        return done(_("New schedules in %(name)s will start paused.", name=app), url_for(".index"))
    return done(_("New schedules in %(name)s will start at once.", name=app), url_for(".index"))
