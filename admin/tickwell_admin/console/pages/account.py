"""The viewer's own roles, password and sessions."""

from flask import Blueprint, url_for
from flask.typing import ResponseReturnValue

from tickwell.v1 import accounts_pb2 as accounts
from tickwell_admin.console.cookies import done, set_cookie
from tickwell_admin.console.forms import Form
from tickwell_admin.console.i18n import _
from tickwell_admin.console.nodes import call

blueprint = Blueprint("account", __name__)


@blueprint.route("/account", methods=["GET", "POST"])
def index() -> ResponseReturnValue:
    form = Form()
    if form.submitted and form.raw("new_password") != form.raw("again"):
        form.errors["again"] = _("The two passwords differ.")
    elif form.submitted:
        asked = accounts.ChangePasswordRequest(
            current_password=form.raw("current_password"), new_password=form.raw("new_password")
        )
        with form.catching():
            call(asked, accounts.ChangePasswordResponse)
            message = _("Your password is changed, and you are signed out everywhere else.")
            return done(message, url_for(".index"))
    return form.page("settings/account.html")


@blueprint.post("/account/sign-out-everywhere")
def sign_out_everywhere() -> ResponseReturnValue:
    call(accounts.SignOutRequest(everywhere=True), accounts.SignOutResponse)
    set_cookie("session", "")
    return done(_("You are signed out."), url_for("sign_in.sign_in"))
