"""The channels that carry alerts."""

from flask import Blueprint, request, url_for
from flask.typing import ResponseReturnValue

from tickwell.v1 import alerts_pb2 as pb
from tickwell_admin.alert_terms import CHANNEL_TEST
from tickwell_admin.console.cookies import done
from tickwell_admin.console.forms import Form
from tickwell_admin.console.i18n import N_, _
from tickwell_admin.console.nodes import call

blueprint = Blueprint("alert_channels", __name__, url_prefix="/alerts/channels")

EXAMPLES = {
    N_("E-mail"): "mailtos://USER:PASSWORD@example.com?smtp=smtp.example.com&to=ops@example.com",
    N_("Webhook"): "jsons://example.com/alerts",
    N_("Slack"): "https://hooks.slack.com/services/T…/B…/…",
    N_("DingTalk"): "dingtalk://SECRET@ACCESS_TOKEN",
    N_("Feishu"): "feishu://TOKEN",
    N_("WeCom"): "wecombot://KEY",
}


@blueprint.route("", methods=["GET", "POST"])
def index() -> ResponseReturnValue:
    channels = call(pb.ListAlertChannelsRequest(), pb.ListAlertChannelsResponse).channels
    by_name = {channel.name: channel for channel in channels}
    edited = by_name.get(request.args.get("edit", ""))
    form = Form({"only_when_named": "on"} if edited and edited.only_when_named else {})
    if form.submitted and not edited and form["name"] in by_name:
        form.errors["name"] = _("There is a channel of that name. Edit it, or choose another name.")
    elif form.submitted:
        with form.catching():
            name = edited.name if edited else form["name"]
            asked = pb.PutAlertChannelRequest(
                name=name, url=form["url"], only_when_named=bool(form["only_when_named"])
            )
            call(asked, pb.PutAlertChannelResponse)
            return done(_("Saved %(name)s. Send it a test.", name=name), url_for(".index"))
    return form.page("alerts/channels.html", channels=channels, edited=edited, examples=EXAMPLES)


@blueprint.post("/test")
def test() -> ResponseReturnValue:
    asked = pb.TestAlertChannelRequest(name=request.form.get("name", ""))
    if error := call(asked, pb.TestAlertChannelResponse, hold=CHANNEL_TEST).error:
        return done(_("The test did not go: %(error)s", error=error), url_for(".index"), "bad")
    return done(_("Sent a test through %(name)s.", name=asked.name), url_for(".index"))


@blueprint.post("/delete")
def delete() -> ResponseReturnValue:
    asked = pb.DeleteAlertChannelRequest(name=request.form.get("name", ""))
    call(asked, pb.DeleteAlertChannelResponse)
    return done(_("Deleted the channel %(name)s.", name=asked.name), url_for(".index"))
