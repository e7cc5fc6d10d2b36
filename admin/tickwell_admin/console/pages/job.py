"""One job: why it is not running, if it is not; how it has done; and what can be done to it."""

from contextlib import suppress

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from tickwell.client.job_results import read_job
from tickwell.errors import InvalidInput, NotFound
from tickwell.v1 import alerts_pb2 as alerts
from tickwell.v1 import insight_pb2 as insight
from tickwell.v1 import scheduler_pb2 as api
from tickwell.v1 import types_pb2 as pb
from tickwell.values.instants import from_us
from tickwell_admin.console import states
from tickwell_admin.console.actors import who_paused
from tickwell_admin.console.charts import Chart, Column, duration_chart
from tickwell_admin.console.cookies import done
from tickwell_admin.console.forms import Form
from tickwell_admin.console.i18n import _, ngettext
from tickwell_admin.console.job_graph import lay_out
from tickwell_admin.console.nodes import call, client
from tickwell_admin.console.security import local_url
from tickwell_admin.console.texts import pretty_json
from tickwell_admin.console.times import duration, moment_text, now_us, parse_time
from tickwell_admin.console.viewer import require

blueprint = Blueprint("job", __name__, url_prefix="/apps/<app>/jobs/<job>")

_CHARTED = 60


def get_job(app: str, job: str) -> pb.Job:
    return call(api.GetJobRequest(app=app, job=job), api.GetJobResponse).job


@blueprint.get("")
def show(app: str, job: str) -> ResponseReturnValue:
    asked = insight.GetJobSummaryRequest(app=app, job=job, recent=_CHARTED)
    summary = call(asked, insight.GetJobSummaryResponse).summary
    if summary.job.name != job:  # It has been renamed.
        return redirect(url_for(".show", app=app, job=summary.job.name))
    latest = api.ListRunsRequest(filter=api.RunFilter(app=app, job=job), limit=15)
    graph = call(insight.GetJobGraphRequest(app=app, job=job), insight.GetJobGraphResponse)
    return render_template(
        "jobs/show.html",
        summary=summary,
        job=summary.job,
        info=read_job(summary.job),
        runs=call(latest, api.ListRunsResponse).runs,
        paused=who_paused(summary.job),
        held_up=_held_up(summary),
        alerts=call(alerts.ListAlertsRequest(app=app, job=job), alerts.ListAlertsResponse).alerts,
        ticks=_next_ticks(summary.job),
        durations=_durations(summary),
        graph=lay_out(graph.jobs) if len(graph.jobs) > 1 else None,
        late_parents=_late_parents(job, graph),
        graph_is_cut=graph.more,
    )


@blueprint.post("/pause")
def pause(app: str, job: str) -> ResponseReturnValue:
    client(app).pause(job)
    return done(_("Paused %(job)s. Its runs wait until it is resumed.", job=job), _back(app, job))


@blueprint.post("/resume")
def resume(app: str, job: str) -> ResponseReturnValue:
    if client(app).resume(job).app_paused:
        return done(_("The job stays paused until its app is resumed."), _back(app, job), "warn")
    return done(_("Resumed %(job)s.", job=job), _back(app, job))


@blueprint.route("/run", methods=["GET", "POST"])
def trigger(app: str, job: str) -> ResponseReturnValue:
    require("submit", app)
    found = get_job(app, job)
    form = Form({"arguments": pretty_json(found.definition.arguments_json)})
    if form.submitted:
        with form.catching():
            asked = api.TriggerJobRequest(app=app, job=job, arguments_json=form["arguments"])
            run = call(asked, api.TriggerJobResponse).run
            return redirect(url_for("run.show", id=run.run_id), 303)
    return form.page("jobs/trigger.html", job=found)


@blueprint.route("/backfill", methods=["GET", "POST"])
def backfill(app: str, job: str) -> ResponseReturnValue:
    """The first step lists the ticks; the second makes runs of exactly those."""
    require("operate", app)
    form, ticks = Form({"from": "1d ago", "before": "now"}), None
    if form.submitted:
        with form.catching():
            asked = api.BackfillJobRequest(app=app, job=job, dry_run="confirmed" not in form.values)
            asked.from_at_us = parse_time("from", form["from"])
            asked.before_at_us = parse_time("before", form["before"])
            ticks = [run.due_at_us for run in call(asked, api.BackfillJobResponse).runs]
            if not asked.dry_run:
                made = ngettext("Made %(num)s run.", "Made %(num)s runs.", len(ticks))
                return done(made, url_for("runs.index", app=app, job=job))
    ends = (ticks[0], ticks[-1] + 1) if ticks else ()
    exactly = {
        name: from_us(us).isoformat() for name, us in zip(("from", "before"), ends, strict=False)
    }
    return form.page("jobs/backfill.html", job=get_job(app, job), ticks=ticks, exactly=exactly)


@blueprint.route("/delete", methods=["GET", "POST"])
def delete(app: str, job: str) -> ResponseReturnValue:
    require("operate", app)
    form = Form()
    if form.submitted:
        with form.catching():
            client(app).delete_job(job, force=bool(form["force"]))
            return done(_("Deleted %(job)s.", job=job), url_for("jobs.index", app=app))
    asked = insight.GetJobSummaryRequest(app=app, job=job, recent=1)
    summary = call(asked, insight.GetJobSummaryResponse).summary
    return form.page("jobs/delete.html", job=summary.job, backlog=summary.backlog)


def _back(app: str, job: str) -> str:
    return local_url(request.form.get("back"), url_for(".show", app=app, job=job))


def _held_up(summary: insight.JobSummary) -> pb.Run | None:
    """A run that should have started, for its reason."""
    if not summary.backlog.due.value:
        return None
    job = summary.job
    due = api.RunFilter(
        app=job.app, job=job.name, states=[pb.RUN_STATE_WAITING], due_before_at_us=now_us()
    )
    for listed in call(api.ListRunsRequest(filter=due, limit=20), api.ListRunsResponse).runs[::-1]:
        if listed.next_attempt_at_us <= now_us():
            with suppress(NotFound):
                run = call(
                    api.GetRunRequest(run=api.RunSelector(id=listed.id)), api.GetRunResponse
                ).run
                return run if 0 < run.wait.reason < pb.WAIT_REASON_ABOUT_TO_START else None
    return None


def _late_parents(job: str, graph: insight.GetJobGraphResponse) -> list[insight.GraphJob]:
    """The jobs that it comes after, and that keep it from running."""
    named = {each.name: each for each in graph.jobs}
    parents = [named[name] for name in named[job].parents]
    late = [
        each for each in parents if each.paused or each.last_run.state != pb.RUN_STATE_SUCCEEDED
    ]
    return [] if named[job].any and len(late) < len(parents) else late


def _next_ticks(job: pb.Job) -> list[int]:
    """Only a cron can be previewed exactly: a rate counts from when it was set."""
    definition, first = job.definition, job.next_tick_at_us
    if first and definition.schedule.cron:
        asked = api.PreviewScheduleRequest(
            app=job.app,
            schedule=definition.schedule,
            calendar=definition.calendar if definition.HasField("calendar") else None,
            after_at_us=first - 1,
        )
        with suppress(InvalidInput):
            ticks = call(asked, api.PreviewScheduleResponse).ticks_at_us
            return [tick for tick in ticks if not 0 < definition.end_at_us < tick]
    return [first] if first else []


def _durations(summary: insight.JobSummary) -> Chart | None:
    columns = []
    for run in reversed(summary.recent):
        look = states.STATES.get(run.state, states.UNKNOWN)
        took = run.ended_at_us - run.started_at_us if run.started_at_us else 0
        tip = f"{moment_text(run.due_at_us)}\n{_(look.label)} {duration(took) if took else ''}"
        columns.append(Column([(look.tone, max(took, 1))], tip, url_for("run.show", id=run.id)))
    room = [Column([], "")] * (_CHARTED // 2 - len(columns))
    return duration_chart([*room, *columns]) if columns else None
