"""Language, theme and zone. They belong to the browser, so they hold before signing in too."""

from flask import Blueprint, redirect, request
from flask.typing import ResponseReturnValue

from tickwell.options.dates import required_zone
from tickwell_admin.console.cookies import YEAR, read_cookie, set_cookie
from tickwell_admin.console.forms import Form
from tickwell_admin.console.i18n import LANGUAGES, language
from tickwell_admin.console.security import local_url
from tickwell_admin.console.times import zone_names
from tickwell_admin.console.viewer import public

blueprint = Blueprint("preferences", __name__)


@blueprint.route("/preferences", methods=["GET", "POST"])
@public
def index() -> ResponseReturnValue:
    form = Form({"language": language()} | {name: read_cookie(name) for name in ("theme", "zone")})
    back = local_url(request.args.get("next"), f"{request.script_root}/")
    if form.submitted:
        with form.catching():
            zone = str(required_zone(form["zone"])) if form["zone"] else ""
            set_cookie("zone", zone, seconds=YEAR)
            for name in ("language", "theme"):
                set_cookie(name, form[name][:10], seconds=YEAR)
            return redirect(back, 303)
    return form.page(
        "preferences.html", back=back, languages=LANGUAGES.items(), zones=sorted(zone_names())
    )
