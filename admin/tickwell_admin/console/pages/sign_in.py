"""Signing in with a password or a one-time link, and signing out."""

from contextlib import suppress

from flask import Blueprint, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from tickwell.errors import NotFound, Unauthenticated
from tickwell.v1 import accounts_pb2 as accounts
from tickwell.values.instants import SECOND
from tickwell_admin.console.cookies import done, set_cookie
from tickwell_admin.console.forms import Form
from tickwell_admin.console.i18n import _
from tickwell_admin.console.nodes import call
from tickwell_admin.console.security import local_url
from tickwell_admin.console.times import now_us
from tickwell_admin.console.viewer import public

blueprint = Blueprint("sign_in", __name__)


@blueprint.route("/sign-in", methods=["GET", "POST"])
@public
def sign_in() -> ResponseReturnValue:
    form = Form()
    if form.submitted:
        asked = accounts.SignInRequest(
            name=form["name"],
            password=form.raw("password"),
            client_address=request.remote_addr or "",
        )
        try:
            with form.catching():
                return _enter(call(asked, accounts.SignInResponse, token="").session)
        except Unauthenticated:
            form.errors["password"] = _("The name or the password is wrong.")
    return form.page("sign_in/password.html")


@blueprint.route("/link/<secret>", methods=["GET", "POST"])
@public
def link(secret: str) -> ResponseReturnValue:
    """Opening a link uses nothing up, since a mail scanner may be what opens it."""
    try:
        found = call(accounts.GetLinkRequest(secret=secret), accounts.GetLinkResponse, token="")
    except NotFound:
        return render_template("sign_in/used_link.html"), 404
    form = Form()
    if form.submitted and form.raw("password") != form.raw("again"):
        form.errors["again"] = _("The two passwords differ.")
    elif form.submitted:
        asked = accounts.RedeemLinkRequest(
            secret=secret, name=form["name"], password=form.raw("password")
        )
        with form.catching():
            return _enter(call(asked, accounts.RedeemLinkResponse, token="").session)
    return form.page(
        "sign_in/link.html",
        user=found.link.user,
        first_admin=found.link.kind == accounts.LINK_KIND_FIRST_ADMIN,
        only_signs_in=found.link.kind == accounts.LINK_KIND_SIGN_IN,
    )


@blueprint.post("/sign-out")
@public
def sign_out() -> ResponseReturnValue:
    set_cookie("session", "")  # Even if no node answers.
    if g.secret:
        with suppress(Unauthenticated):
            call(accounts.SignOutRequest(), accounts.SignOutResponse)
    return done(_("You are signed out."), url_for(".sign_in"))


def _enter(session: accounts.Session) -> ResponseReturnValue:
    set_cookie("session", session.secret, seconds=(session.expires_at_us - now_us()) // SECOND)
    return redirect(local_url(request.args.get("next"), f"{request.script_root}/"), 303)
