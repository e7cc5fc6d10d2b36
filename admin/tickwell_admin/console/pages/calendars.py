"""An app's named calendars: which days are off."""

import re

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from tickwell.errors import InvalidInput, NotFound
from tickwell.options.dates import date_ranges
from tickwell.options.parts import Calendar
from tickwell_admin.console.cookies import done
from tickwell_admin.console.forms import Form
from tickwell_admin.console.i18n import _
from tickwell_admin.console.nodes import client
from tickwell_admin.console.viewer import viewer
from tickwell_admin.typed_lists import items_in

blueprint = Blueprint("calendars", __name__)
blueprint.add_app_template_filter(date_ranges)


@blueprint.get("/calendars")
def index() -> ResponseReturnValue:
    apps = [app.name for app in client().apps() if viewer().can("view", app.name)]
    app = request.args.get("app") or next(iter(apps), "")
    calendars = client(app).calendars() if app else {}
    return render_template("settings/calendars.html", apps=apps, app=app, calendars=calendars)


@blueprint.route("/apps/<app>/new-calendar", methods=["GET", "POST"])
def new(app: str) -> ResponseReturnValue:
    form, existing = Form(), client(app).calendars()
    if form.submitted and form["name"] in existing:
        form.errors["name"] = _("A calendar has that name already.")
    return _form_page(form, app, None)


@blueprint.route("/apps/<app>/calendars/<name>", methods=["GET", "POST"])
def edit(app: str, name: str) -> ResponseReturnValue:
    if (calendar := client(app).calendars().get(name)) is None:
        raise NotFound(_("There is no such calendar."))
    stored = {
        "country": calendar.country or "",
        "days_off": "\n".join(date_ranges(calendar.days_off)),
        "working_days": "\n".join(date_ranges(calendar.working_days)),
    }
    return _form_page(Form(stored), app, name)


@blueprint.post("/apps/<app>/calendars/<name>/delete")
def delete(app: str, name: str) -> ResponseReturnValue:
    client(app).delete_calendar(name)
    return done(_("Deleted the calendar %(name)s.", name=name), url_for(".index", app=app))


def _form_page(form: Form, app: str, name: str | None) -> ResponseReturnValue:
    if form.submitted and not form.errors:
        with form.catching({"calendar": "country"}):
            client(app).put_calendar(saved := name or form["name"], _calendar(form))
            return done(_("Saved the calendar %(name)s.", name=saved), url_for(".index", app=app))
    return form.page("settings/calendar.html", app=app, name=name)


def _calendar(form: Form) -> Calendar:
    off, working = (_dates(form[field]) for field in ("days_off", "working_days"))
    try:
        return Calendar(country=form["country"] or None, days_off=off, working_days=working)
    except InvalidInput as error:
        if error.field == "calendar":  # A day is in both lists.
            error.field = "working_days"
        raise


def _dates(text: str) -> list[str]:
    return items_in(re.sub(r" ?\.\. ?", "..", text))
