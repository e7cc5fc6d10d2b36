"""A job's script, and the history of its changes."""

import hashlib
from collections.abc import Mapping

from flask import Blueprint, abort, render_template, request, url_for
from flask.typing import ResponseReturnValue

from tickwell.client.job_results import read_job
from tickwell.options.forms import Plain, made
from tickwell.options.parts import Script
from tickwell.options.words import LANGUAGES
from tickwell_admin.console.cookies import done
from tickwell_admin.console.forms import Form
from tickwell_admin.console.i18n import _
from tickwell_admin.console.job_options import shown
from tickwell_admin.console.nodes import client
from tickwell_admin.console.pages.job import get_job
from tickwell_admin.console.viewer import require
from tickwell_admin.line_diff import Line, diff

blueprint = Blueprint("job_versions", __name__, url_prefix="/apps/<app>/jobs/<job>")


@blueprint.route("/script", methods=["GET", "POST"])
def script(app: str, job: str) -> ResponseReturnValue:
    require("admin", app)
    found = get_job(app, job)
    if (current := read_job(found).script) is None:
        abort(404)
    digest = _digest(current)
    form = Form({"script": current.source, "language": current.language, "digest": digest})
    lines = diff(current.source, form.raw("script")) if form.submitted else None
    overtaken = form["digest"] != digest
    if "save" in form.values and not overtaken:
        with form.catching({"program": "script"}):
            edited = Script(form.raw("script"), form["language"])
            client(app).edit_job(job, script=edited, note=form["note"])
            return done(_("Saved."), url_for(".script", app=app, job=job))
    return form.page(
        "jobs/script.html",
        job=found,
        digest=digest,
        lines=lines,
        overtaken=overtaken,
        languages=list(LANGUAGES.choices),
    )


@blueprint.get("/history")
def history(app: str, job: str) -> str:
    versions = client(app).job_versions(job)
    wanted = request.args.get("version", type=int)
    at = next((index for index, each in enumerate(versions) if each.number == wanted), 0)
    chosen = versions[at] if versions else None
    against_latest = at > 0 and "rollback" in request.args
    base = versions[:1] if against_latest else versions[at + 1 : at + 2]
    return render_template(
        "jobs/history.html",
        job=get_job(app, job),
        versions=versions,
        chosen=chosen,
        against_latest=against_latest,
        changes=_changes(base[0].overrides if base else {}, chosen.overrides if chosen else {}),
    )


@blueprint.post("/history/<int:version>")
def roll_back(app: str, job: str, version: int) -> ResponseReturnValue:
    client(app).rollback(job, version)
    message = _("The job is as it was at version %(number)s.", number=version)
    return done(message, url_for(".history", app=app, job=job))


def _digest(script: Script) -> str:
    return hashlib.sha256(f"{script.language}\n{script.source}".encode()).hexdigest()


def _changes(before: Mapping[str, Plain], after: Mapping[str, Plain]) -> dict[str, list[Line]]:
    old, new = _texts(before), _texts(after)
    changes = {name: diff(old.get(name, ""), new.get(name, "")) for name in old | new}
    return {name: lines for name, lines in changes.items() if lines}


def _texts(overrides: Mapping[str, Plain]) -> dict[str, str]:
    texts = {name: shown(name, value) for name, value in overrides.items()}
    if overrides.get("script"):
        texts["language"] = made(Script, overrides["script"]).language
    return texts
