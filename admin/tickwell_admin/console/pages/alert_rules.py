"""The rules that adjust the alerts of the cluster, an app or a job."""

from flask import Blueprint, redirect, request, url_for
from flask.typing import ResponseReturnValue

from tickwell.v1 import alerts_pb2 as pb
from tickwell.v1 import scheduler_pb2 as api
from tickwell.values.durations import format_duration, parse_duration
from tickwell_admin.alert_terms import KIND_NAMES, KINDS, thresholds_of
from tickwell_admin.console import times
from tickwell_admin.console.cookies import done
from tickwell_admin.console.forms import Form
from tickwell_admin.console.i18n import N_, _
from tickwell_admin.console.nodes import call
from tickwell_admin.console.viewer import viewer
from tickwell_admin.typed_lists import items_in

blueprint = Blueprint("alert_rules", __name__, url_prefix="/alerts/rules")

THRESHOLDS = {
    "running_long_us": (N_("Running long"), N_("An attempt has been running this long.")),
    "succeed_within_us": (N_("Overdue"), N_("A tick's run has not succeeded within this.")),
    "behind_us": (N_("Behind"), N_("A due run has waited this long, even if its job is paused.")),
    "no_executor_us": (N_("No executor"), N_("A due run has had no executor this long.")),
    "skipping_us": (N_("Skipping ticks"), N_("Tick after tick has been skipped this long.")),
    "recovery_us": (N_("Recovery"), N_("An alert closes once all has been well this long.")),
}


@blueprint.route("", methods=["GET", "POST"])
def index() -> ResponseReturnValue:
    known = call(api.ListAppsRequest(), api.ListAppsResponse).apps
    apps = [app.name for app in known if viewer().can("operate", app.name)]
    form = Form({"app": apps[0]} if apps else {})
    if form.submitted:
        with form.catching():
            _rule_and_inherited(form["app"], form["job"])  # Refuses a job that is not there.
            return redirect(url_for(".edit", app=form["app"], job=form["job"] or None), 303)
    asked = pb.ListAlertRulesRequest(limit=50, cursor=request.args.get("cursor", ""))
    return form.page(
        "alerts/rules.html",
        found=call(asked, pb.ListAlertRulesResponse),
        apps=apps,
        thresholds=THRESHOLDS,
    )


@blueprint.route("/edit", methods=["GET", "POST"])
def edit() -> ResponseReturnValue:
    app, job = request.args.get("app", "").strip(), request.args.get("job", "").strip()
    rule, inherited = _rule_and_inherited(app, job)
    form = Form(_as_typed(rule))
    if form.submitted:
        rule = _as_rule(form, app, job)
        if not form.errors:
            with form.catching():
                call(pb.PutAlertRulesRequest(rules=[rule]), pb.PutAlertRulesResponse)
                return done(_("Saved. It takes effect within seconds."), url_for(".index"))
    return form.page(
        "alerts/rule.html",
        rule=rule,
        inherited={name: format_duration(value) for name, value in inherited.items()},
        channels=call(pb.ListAlertChannelsRequest(), pb.ListAlertChannelsResponse).channels,
        kinds=[kind for name, kind in KINDS.items() if not (app and name == "clock-off")],
        thresholds=THRESHOLDS,
    )


@blueprint.post("/delete")
def delete() -> ResponseReturnValue:
    empty = pb.AlertRule(app=request.form.get("app", ""), job=request.form.get("job", ""))
    call(pb.PutAlertRulesRequest(rules=[empty]), pb.PutAlertRulesResponse)
    return done(_("Deleted the rule."), url_for(".index"))


def _rule_and_inherited(app: str, job: str) -> tuple[pb.AlertRule, dict[str, int]]:
    """The rule as it is, and the thresholds that it would have from wider ones."""
    found = call(pb.ListAlertRulesRequest(app=app, job=job, limit=3), pb.ListAlertRulesResponse)
    own, inherited = pb.AlertRule(app=app, job=job), dict(thresholds_of(found.defaults))
    for rule in found.rules:  # The widest comes first.
        if rule.app == app and bool(rule.job) == bool(job):
            own = rule
        elif rule.app in ("", app) and not rule.job:
            inherited.update(thresholds_of(rule))
    return own, inherited


def _as_typed(rule: pb.AlertRule) -> dict[str, str | list[str]]:
    lapsed = 0 < rule.muted_until_at_us <= times.now_us()
    return {
        **{name: format_duration(value) for name, value in thresholds_of(rule)},
        "muted": [] if lapsed else [KIND_NAMES.get(kind, "") for kind in rule.muted],
        "muted_until_at_us": "" if lapsed else times.typed(rule.muted_until_at_us),
        "channels": list(rule.channels),
        "emails": ", ".join(rule.emails),
    }


def _as_rule(form: Form, app: str, job: str) -> pb.AlertRule:
    muted = [KINDS[name] for name in form.all("muted") if name in KINDS]
    emails = items_in(form["emails"])
    rule = pb.AlertRule(app=app, job=job, muted=muted, channels=form.all("channels"), emails=emails)
    for name in THRESHOLDS:
        try:
            setattr(rule, name, parse_duration(form[name]) if form[name] else 0)
        except ValueError as error:
            form.errors[name] = str(error)
    if until := form["muted_until_at_us"]:
        with form.catching():
            rule.muted_until_at_us = times.parse_time("muted_until_at_us", until)
            if rule.muted_until_at_us <= times.now_us():
                form.errors["muted_until_at_us"] = _("That time has passed.")
            elif not muted:
                form.errors["muted_until_at_us"] = _("Choose what to mute until then.")
    return rule
