"""How long ended runs are kept."""

from flask import Blueprint, url_for
from flask.typing import ResponseReturnValue

from tickwell.checks import checked_duration
from tickwell.v1 import insight_pb2 as insight
from tickwell.values.durations import format_duration
from tickwell_admin.console.cookies import done
from tickwell_admin.console.forms import Form
from tickwell_admin.console.i18n import _
from tickwell_admin.console.nodes import call

blueprint = Blueprint("retention", __name__)


@blueprint.route("/retention", methods=["GET", "POST"])
def index() -> ResponseReturnValue:
    settings = call(insight.GetRetentionRequest(), insight.GetRetentionResponse).settings
    stored = {"ended": settings.stored.ended_us, "failed": settings.stored.failed_us}
    form = Form({field: format_duration(us) for field, us in stored.items() if us})
    if form.submitted:
        with form.catching():
            ended, failed = (_length(form, field) for field in stored)
            asked = insight.UpdateRetentionRequest(ended_us=ended, failed_us=failed)
            call(asked, insight.UpdateRetentionResponse)
            return done(_("Saved the retention."), url_for(".index"))
    return form.page("settings/retention.html", retention=settings, as_typed=format_duration)


def _length(form: Form, field: str) -> int:
    """Zero, which follows the flag, only for an empty field: a typed 0 is to be refused."""
    return (checked_duration(field, form[field]) or 1) if form[field] else 0
