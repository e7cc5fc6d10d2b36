"""Tokens, for services, executors and scripts."""

from flask import Blueprint, render_template, url_for
from flask.typing import ResponseReturnValue

from tickwell.v1 import scheduler_pb2 as api
from tickwell.values.grants import ADMIN, EVERY_APP
from tickwell_admin.console.cookies import done
from tickwell_admin.console.forms import Form
from tickwell_admin.console.i18n import _
from tickwell_admin.console.nodes import call, client, status
from tickwell_admin.console.pages.users import administered_apps
from tickwell_admin.typed_lists import items_in

blueprint = Blueprint("tokens", __name__)


@blueprint.route("/tokens", methods=["GET", "POST"])
def index() -> ResponseReturnValue:
    found = call(api.ListTokensRequest(), api.ListTokensResponse).tokens
    form = Form({"action": "submit"})
    if form.submitted and (grants := _grants(form)):
        with form.catching({"grants": "more" if form["more"] else "app"}):
            token = client().create_token(form["name"], grants)
            addresses = ",".join(node.address for node in status().nodes)
            return render_template("settings/token.html", token=token, addresses=addresses)
    return form.page(
        "settings/tokens.html",
        tokens=sorted(found, key=lambda token: (token.revoked_at_us > 0, token.name)),
        apps=administered_apps(),
    )


@blueprint.post("/tokens/<name>/revoke")
def revoke(name: str) -> ResponseReturnValue:
    client().revoke_token(name)
    return done(_("Revoked the token %(name)s.", name=name), url_for(".index"))


def _grants(form: Form) -> list[str]:
    """Empty if the form has an error."""
    if not form["app"]:
        form.errors["app"] = _("Name the app that the token is for.")
        return []
    grant = f"{form['app']}:{form['action']}"
    first = ADMIN if grant == f"{EVERY_APP}:{ADMIN}" else grant
    return [first, *items_in(form["more"])]
