"""The pages for what goes wrong."""

from flask import Flask, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from tickwell import errors
from tickwell_admin.console.cookies import done, set_cookie
from tickwell_admin.console.i18n import N_, _
from tickwell_admin.console.navigation import here
from tickwell_admin.console.refusals import reworded
from tickwell_admin.console.security import local_url
from tickwell_admin.console.statuses import status_of

_TITLES = {
    403: N_("Your role does not allow this"),
    404: N_("Not found"),
    410: N_("Not found"),
    413: N_("That is too large"),
    500: N_("Something went wrong"),
}
_ADVICE = {
    403: N_("Ask an administrator for a role that does."),
    404: N_("There is no such page."),
    500: N_("The console's log has the details."),
}


def handle_errors(app: Flask) -> None:
    app.register_error_handler(errors.Unauthenticated, _sign_in_first)
    app.register_error_handler(errors.Unavailable, _unreachable)
    app.register_error_handler(errors.TickwellError, _refused)
    app.register_error_handler(HTTPException, _failed)


def _sign_in_first(_error: errors.Unauthenticated) -> ResponseReturnValue:
    if g.secret:
        set_cookie("session", "")
    comes_back = request.method == "GET" and request.path != "/" and not g.is_refresh
    url = url_for("sign_in.sign_in", next=here() if comes_back else None)
    return ("", 204, {"HX-Refresh": "true"}) if g.is_refresh else redirect(url, 303)


def _unreachable(error: errors.Unavailable) -> ResponseReturnValue:
    page = render_template("unreachable.html", error=error)
    return page, 503, {"Refresh": "5"} if request.method == "GET" else {}


def _refused(error: errors.TickwellError) -> ResponseReturnValue:
    status = status_of(error)
    # A button says which page it was on, which is the best place to say why it did nothing.
    if status != 403 and (back := local_url(request.form.get("back"), "")):
        return done(reworded(error), back, "bad")
    return _page(status, reworded(error))


def _failed(error: HTTPException) -> ResponseReturnValue:
    status = error.code or 500
    return _page(status, _(_ADVICE[status]) if status in _ADVICE else error.description or "")


def _page(status: int, message: str) -> ResponseReturnValue:
    title = _(_TITLES[status]) if status in _TITLES else _("That did not work")
    return render_template("error.html", title=title, message=message), status
