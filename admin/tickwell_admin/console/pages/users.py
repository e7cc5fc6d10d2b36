"""Users, their roles, and the links that let them in."""

from urllib.parse import urljoin

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from tickwell.checks import checked_choice
from tickwell.client.user_results import ROLES
from tickwell.v1 import accounts_pb2 as accounts
from tickwell_admin.console.cookies import done
from tickwell_admin.console.forms import Form
from tickwell_admin.console.i18n import _
from tickwell_admin.console.nodes import call, client
from tickwell_admin.console.settings import settings
from tickwell_admin.console.viewer import viewer

blueprint = Blueprint("users", __name__)


@blueprint.route("/users", methods=["GET", "POST"])
def index() -> ResponseReturnValue:
    asked = accounts.ListUsersRequest(
        app=request.args.get("app", ""),
        name_contains=request.args.get("q", ""),
        cursor=request.args.get("cursor", ""),
    )
    found = call(asked, accounts.ListUsersResponse)
    form = Form({"role": "viewer", "app": asked.app})
    if form.submitted:
        with form.catching({"roles": "app"}):
            new = accounts.CreateUserRequest(name=form["name"], roles=_role_in(form))
            return _show_link(call(new, accounts.CreateUserResponse).link)
    return form.page("settings/users.html", found=found, apps=administered_apps())


@blueprint.route("/users/<name>", methods=["GET", "POST"])
def show(name: str) -> ResponseReturnValue:
    form = Form({"role": "viewer"})
    if form.submitted:
        with form.catching({"roles": "app"}):
            _update(accounts.UpdateUserRequest(name=name, roles=_role_in(form)))
            return done(_("Saved the roles of %(name)s.", name=name), url_for(".show", name=name))
    user = call(accounts.GetUserRequest(name=name), accounts.GetUserResponse).user
    return form.page("settings/user.html", user=user, apps=administered_apps())


@blueprint.post("/users/<name>/remove-role")
def remove_role(name: str) -> ResponseReturnValue:
    none = {request.form.get("app", ""): accounts.ROLE_UNSPECIFIED}
    user = _update(accounts.UpdateUserRequest(name=name, roles=none))
    if name == viewer().name:  # They may no longer be allowed these pages.
        url = url_for("account.index")
    else:
        url = url_for(".show", name=name) if user.roles or viewer().is_admin else url_for(".index")
    return done(_("Saved the roles of %(name)s.", name=name), url)


@blueprint.post("/users/<name>/disable")
def disable(name: str) -> ResponseReturnValue:
    _update(accounts.UpdateUserRequest(name=name, disabled=True))
    return done(_("Disabled %(name)s.", name=name), url_for(".show", name=name))


@blueprint.post("/users/<name>/enable")
def enable(name: str) -> ResponseReturnValue:
    _update(accounts.UpdateUserRequest(name=name, disabled=False))
    return done(_("Enabled %(name)s.", name=name), url_for(".show", name=name))


@blueprint.post("/users/<name>/delete")
def delete(name: str) -> ResponseReturnValue:
    client().delete_user(name)
    return done(_("Deleted the user %(name)s.", name=name), url_for(".index"))


@blueprint.post("/users/<name>/link")
def link(name: str) -> ResponseReturnValue:
    return _show_link(call(accounts.CreateLinkRequest(name=name), accounts.CreateLinkResponse).link)


def administered_apps() -> list[str]:
    if viewer().is_admin:
        return [app.name for app in client().apps()]
    return viewer().grants.apps("admin")


def _role_in(form: Form) -> dict[str, accounts.Role.ValueType]:
    return {form["app"]: checked_choice("role", form["role"], ROLES)}


def _update(asked: accounts.UpdateUserRequest) -> accounts.User:
    return call(asked, accounts.UpdateUserResponse).user


def _show_link(made: accounts.Link) -> str:
    """With no redirect, which would have to carry the secret."""
    # Without a public address, the one that the viewer uses is the best guess for a colleague too.
    path = url_for("sign_in.link", secret=made.secret)
    url = urljoin(settings().url or request.host_url, path)
    return render_template("settings/link.html", link=made, url=url)
