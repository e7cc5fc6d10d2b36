"""Making, cloning and editing a job, with a preview of its schedule."""

import msgspec
from flask import Blueprint, abort, render_template, request, url_for
from flask.typing import ResponseReturnValue

from tickwell.client import JobInfo
from tickwell.errors import InvalidInput, NotFound
from tickwell.options.dates import known_zone
from tickwell.options.definitions import SCHEDULES, write_options
from tickwell.options.table import OPTIONS
from tickwell.options.words import LANGUAGES, MISFIRES, OVERLAPS, ROUTES
from tickwell.v1 import insight_pb2 as insight
from tickwell.v1 import scheduler_pb2 as api
from tickwell.values.names import name_problem
from tickwell_admin.console import job_options
from tickwell_admin.console.cookies import done
from tickwell_admin.console.forms import Form
from tickwell_admin.console.i18n import _
from tickwell_admin.console.job_options import RENAMES, fields_of_job, options_in, problems_in
from tickwell_admin.console.nodes import app_names, call, client
from tickwell_admin.console.times import now_us, zone, zone_names
from tickwell_admin.console.viewer import require, viewer

blueprint = Blueprint("job_form", __name__)

_SUGGESTIONS = {
    "cron": ("*/5 * * * *", "0 * * * *", "0 2 * * *", "0 9 * * MON-FRI", "0 0 1 * *"),
    "retry": ("attempts=1", "attempts=5", "attempts=8 delay=1s", "delays=15s,1m,10m"),
    "misfire": MISFIRES.choices,
    "overlap": OVERLAPS.choices,
    "route": ROUTES.choices,
    "shards": ("broadcast",),
}


@blueprint.route("/jobs/new", methods=["GET", "POST"])
def new() -> ResponseReturnValue:
    if not viewer().can_somewhere("operate"):
        abort(403)
    apps = [name for name in app_names() if viewer().can("operate", name)]
    app = request.args.get("app") or (apps[0] if len(apps) == 1 else "")
    initial = {"app": app, "runs": "handler", "timing": "cron", "zone": str(zone())}
    if source := request.args.get("clone"):
        cloned = client(app).job(source)
        initial |= fields_of_job(cloned) | {"name": f"{cloned.name}_copy"}
        if not initial["runs"]:
            initial |= {"runs": "handler", "handler": "" if cloned.program_hidden else cloned.name}
    form = Form(initial)
    if form.submitted:
        with form.catching(RENAMES):
            options = options_in(fields := _posted(form))
            form.errors |= problems_in(fields, options)
            for name in ("app", "name"):
                if problem := name_problem(name, form[name]):
                    form.errors[name] = problem if form[name] else _("Fill this in.")
            if not form.errors:
                paused = bool(form["paused"]) or None
                job = client(form["app"]).create_job(
                    form["name"], paused=paused, note=form["note"], **options
                )
                return _saved(_("Made %(job)s.", job=job.name), job)
    return _page(form, None, apps=apps, may_program=viewer().can_somewhere("admin"))


@blueprint.route("/apps/<app>/jobs/<job>/edit", methods=["GET", "POST"])
def edit(app: str, job: str) -> ResponseReturnValue:
    require("operate", app)
    current = client(app).job(job)
    initial = {"zone": str(zone())} if not current.options.keys() & SCHEDULES else {}
    initial |= fields_of_job(current)
    # The form carries what it first showed, so that it undoes nobody's change in the meantime.
    form = Form(initial | {"shown": msgspec.json.encode(initial).decode()})
    if form.submitted:
        with form.catching(RENAMES):
            options = options_in(fields := _posted(form))
            form.errors |= problems_in(fields, options)
            if not form.errors:
                if changed := job_options.changes(options_in(_shown(form)), options):
                    client(app).edit_job(job, note=form["note"], **changed)
                return _saved(_("Saved.") if changed else _("Nothing was changed."), current)
    return _page(form, current, apps=[], may_program=viewer().can("admin", app))


@blueprint.post("/apps/<app>/jobs/<job>/reset")
def reset(app: str, job: str) -> ResponseReturnValue:
    after = client(app).reset_job(job, *request.form.getlist("option"))
    return _saved(_("It follows the code again."), after)


@blueprint.get("/jobs/preview")
def preview() -> str:
    """A part of the form, asked for at each key."""
    fields = request.args.to_dict()
    try:
        options = options_in(fields | {"runs": ""})
        if not options.keys() & SCHEDULES:
            return ""
        definition = write_options(options)
        app = fields.get("app", "").strip()
        asked = api.PreviewScheduleRequest(
            app=app if _may_view(app) else "",
            schedule=definition.schedule,
            calendar=definition.calendar if definition.HasField("calendar") else None,
            after_at_us=max(now_us(), definition.start_at_us - 1),
        )
        found = call(asked, api.PreviewScheduleResponse)
    except (InvalidInput, NotFound) as error:
        return render_template("jobs/preview.html", error=str(error))
    return render_template(
        "jobs/preview.html",
        error=None,
        schedule=definition.schedule,
        found=found,
        ticks=[tick for tick in found.ticks_at_us if not 0 < definition.end_at_us < tick],
        job_zone=known_zone(found.zone),
    )


def _posted(form: Form) -> dict[str, str]:
    return {name: form.raw(name) for name in form.values}


def _shown(form: Form) -> dict[str, str]:
    try:
        return msgspec.json.decode(form["shown"], type=dict[str, str])
    except msgspec.DecodeError:
        abort(400)


def _saved(message: str, job: JobInfo) -> ResponseReturnValue:
    return done(message, url_for("job.show", app=job.app, job=job.name))


def _names_in(app: str) -> dict[str, list[str]]:
    """For the fields that name another of the app's things."""
    if not _may_view(app):
        return {}
    asked = insight.SearchJobsRequest(app=app, limit=100, recent=1)
    jobs = [each.job for each in call(asked, insight.SearchJobsResponse).jobs]
    calendars = call(api.ListCalendarsRequest(app=app), api.ListCalendarsResponse).calendars
    return {
        "handler": [job.name for job in jobs if job.HasField("declared")],
        "after": [job.name for job in jobs],
        "calendar": [calendar.name for calendar in calendars],
    }


def _may_view(app: str) -> bool:
    return not name_problem("app", app) and viewer().can("view", app)


def _page(form: Form, job: JobInfo | None, **context: object) -> ResponseReturnValue:
    own = _names_in(job.app if job else form["app"])
    return form.page(
        "jobs/form.html",
        job=job,
        options=OPTIONS,
        suggestions=_SUGGESTIONS | own | {"zone": sorted(zone_names())},
        languages=list(LANGUAGES.choices),
        **context,
    )
