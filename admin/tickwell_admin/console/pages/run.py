"""One run: its story, its log, and what can be done to it."""

from flask import Blueprint, Response, abort, render_template, request, url_for
from flask.typing import ResponseReturnValue

from tickwell.v1 import scheduler_pb2 as api
from tickwell.v1 import types_pb2 as pb
from tickwell.values.limits import LARGEST_ID
from tickwell_admin.console.actors import who_cancelled
from tickwell_admin.console.cookies import done
from tickwell_admin.console.forms import Form
from tickwell_admin.console.i18n import N_, _
from tickwell_admin.console.nodes import call, client
from tickwell_admin.console.times import parse_due, typed
from tickwell_admin.console.viewer import require
from tickwell_admin.inert_text import inert

blueprint = Blueprint("run", __name__, url_prefix=f"/runs/<int(min=1, max={LARGEST_ID}):id>")

_EFFECTS = {
    api.EFFECT_CANCELLED: (N_("Cancelled."), "good"),
    api.EFFECT_RESCHEDULED: (N_("Rescheduled."), "good"),
    api.EFFECT_ALREADY_STARTED: (N_("It had already started."), "warn"),
    api.EFFECT_ALREADY_ENDED: (N_("It had already ended."), "warn"),
}


@blueprint.get("")
def show(id: int) -> str:
    run = _get(id)
    shards: list[pb.Run] = []
    if run.shards and not run.whole_id:
        asked = api.ListRunsRequest(filter=api.RunFilter(whole_id=id), limit=1000)
        shards = sorted(call(asked, api.ListRunsResponse).runs, key=lambda each: each.shard)
    return render_template("runs/show.html", run=run, shards=shards, cancelled=who_cancelled(run))


@blueprint.get("/log")
def log(id: int) -> ResponseReturnValue:
    """What is new since the cursor. The page polls, so it holds no thread in between."""
    asked = api.ReadLogRequest(run=api.RunSelector(id=id), cursor=request.args.get("cursor", ""))
    answer = call(asked, api.ReadLogResponse)
    # Ids are sent as text, since JavaScript's numbers are too small for them.
    chunks = [{"attempt": str(each.attempt_id), "text": inert(each.text)} for each in answer.chunks]
    return {"chunks": chunks, "cursor": answer.next_cursor, "complete": answer.complete}


@blueprint.get("/log.txt")
def download(id: int) -> Response:
    _get(id)  # A refusal must come before the first byte.
    texts = (inert(chunk.text) for chunk in client().logs(id))
    headers = {"Content-Disposition": f'attachment; filename="run-{id}.log"'}
    return Response(texts, mimetype="text/plain", headers=headers)


@blueprint.post("/cancel")
def cancel(id: int) -> ResponseReturnValue:
    asked = api.CancelRunRequest(run=api.RunSelector(id=id), kill="kill" in request.form)
    effect = call(asked, api.CancelRunResponse).effect
    if effect != api.EFFECT_ALREADY_STARTED:
        return _told(id, effect)
    finishing = _("The running attempt will finish, and no other will start.")
    return done(_("It is being stopped.") if asked.kill else finishing, url_for(".show", id=id))


@blueprint.route("/reschedule", methods=["GET", "POST"])
def reschedule(id: int) -> ResponseReturnValue:
    run = _get(id)
    require("submit", run.app)
    form = Form({"when": typed(run.next_attempt_at_us)})
    if form.submitted:
        with form.catching({"at": "when", "expires": "when"}):
            at = parse_due("when", form["when"])
            asked = api.RescheduleRunRequest(run=api.RunSelector(id=id), at_us=at)
            return _told(id, call(asked, api.RescheduleRunResponse).effect)
    return form.page("runs/reschedule.html", run=run)


@blueprint.post("/retry")
def retry(id: int) -> ResponseReturnValue:
    made = call(api.RetryRunRequest(run=api.RunSelector(id=id)), api.RetryRunResponse).run
    url = url_for(".show", id=made.run_id)
    if made.created:
        return done(_("This is the new run."), url)
    return done(_("This run already holds the key, so no new one was made."), url, "warn")


def _get(id: int) -> pb.Run:
    return call(api.GetRunRequest(run=api.RunSelector(id=id)), api.GetRunResponse).run


def _told(id: int, effect: api.Effect.ValueType) -> ResponseReturnValue:
    if effect not in _EFFECTS:
        abort(404)
    words, tone = _EFFECTS[effect]
    return done(_(words), url_for(".show", id=id), tone)
