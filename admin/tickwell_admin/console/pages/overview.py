"""The first page: what needs attention, and then how runs are going."""

from flask import Blueprint, render_template, request, url_for

from tickwell.v1 import alerts_pb2 as alerts
from tickwell.v1 import insight_pb2 as insight
from tickwell.values.instants import DAY, HOUR, MILLISECOND, MINUTE
from tickwell_admin.console import states
from tickwell_admin.console.charts import Chart, Column, count_chart, duration_chart, time_labels
from tickwell_admin.console.i18n import _
from tickwell_admin.console.nodes import app_names, call, status
from tickwell_admin.console.times import duration, moment_text, now_us

blueprint = Blueprint("overview", __name__)

RANGES = {"15m": 15 * MINUTE, "1h": HOUR, "6h": 6 * HOUR, "1d": DAY, "7d": 7 * DAY, "30d": 30 * DAY}
_MOST_ALERTS = 8
_MOST_JOBS = 4
# What is true of jobs this moment, and the alert that says the same once it has lasted minutes.
_TROUBLES = {
    insight.JOB_CONDITION_NO_EXECUTOR: alerts.ALERT_KIND_NO_EXECUTOR,
    insight.JOB_CONDITION_OVERDUE: alerts.ALERT_KIND_BEHIND,
}


@blueprint.get("/")
def index() -> str:
    app = request.args.get("app", "")
    chosen = name if (name := request.args.get("range", "")) in RANGES else "1h"
    span = RANGES[chosen]
    series = call(
        insight.GetSeriesRequest(app=app, from_at_us=now_us() - span, points=72),
        insight.GetSeriesResponse,
    )
    load = call(
        insight.GetComingLoadRequest(
            app=app, ahead_us=span, points=72, patience_us=50 * MILLISECOND
        ),
        insight.GetComingLoadResponse,
    )
    opened = call(alerts.ListAlertsRequest(app=app, limit=_MOST_ALERTS), alerts.ListAlertsResponse)
    return render_template(
        "overview.html",
        app=app,
        apps=app_names(),
        ranges=RANGES,
        chosen=chosen,
        executors=[each for each in status().executors if each.connected and app in ("", each.app)],
        opened=opened,
        failing=alerts.ALERT_KIND_FAILING,
        troubles=_troubles(app),
        paused=_paused_schedules(app),
        total=series.total,
        load=load,
        outcomes=_outcomes(app, series),
        lateness=_lateness(series),
        coming=_coming(load),
    )


def _troubles(app: str) -> list[tuple[int, list[insight.JobSummary], int]]:
    """Each condition, some jobs that have no alert for it, and how many more it is true of."""
    all_alerts = alerts.ListAlertsRequest(app=app, include_muted=True, limit=200)
    told = {(a.kind, a.app, a.job) for a in call(all_alerts, alerts.ListAlertsResponse).alerts}
    troubles: list[tuple[int, list[insight.JobSummary], int]] = []
    for condition, kind in _TROUBLES.items():
        overdue = condition == insight.JOB_CONDITION_OVERDUE
        asked = insight.SearchJobsRequest(
            app=app, conditions=[condition], limit=_MOST_JOBS, recent=1
        )
        if not overdue:  # A pause is a trouble only once it holds up a run.
            asked.conditions.append(insight.JOB_CONDITION_NOT_PAUSED)
        found = call(asked, insight.SearchJobsResponse)
        jobs = [
            each
            for each in found.jobs
            if not told & {(kind, each.job.app, each.job.name), (kind, each.job.app, "")}
            and (not overdue or each.job.offered or each.job.paused)  # Or the other row says why.
        ]
        if (more := found.total - len(found.jobs)) or jobs:
            troubles.append((condition, jobs, more))
    return troubles


def _paused_schedules(app: str) -> insight.SearchJobsResponse:
    both = [insight.JOB_CONDITION_PAUSED, insight.JOB_CONDITION_SCHEDULED]
    asked = insight.SearchJobsRequest(app=app, conditions=both, limit=_MOST_JOBS, recent=1)
    return call(asked, insight.SearchJobsResponse)


def _outcomes(app: str, series: insight.GetSeriesResponse) -> Chart:
    columns = []
    for point in series.points:
        counts = [
            (look, getattr(point, states.state_word(state)))
            for state, look in states.STATES.items()
            if state not in states.UNFINISHED
        ]
        counts.sort(key=lambda each: each[0].tone == "bad")  # On top, where it is seen.
        tip = _tip(point.at_us, {_(look.label): f"{n:,}" for look, n in counts if n})
        within = {
            "from": moment_text(point.at_us),
            "before": moment_text(point.at_us + series.step_us),
        }
        url = url_for("runs.index", app=app or None, **within)  # type: ignore[arg-type]
        columns.append(Column([(look.tone, n) for look, n in counts], tip, url))
    return count_chart(columns, _labels(series))


def _lateness(series: insight.GetSeriesResponse) -> Chart:
    columns = []
    for point in series.points:
        late = point.lateness
        rows = [("p99", "warn", late.p99_us), ("p50", "info", late.p50_us)] if late.count else []
        tip = _tip(point.at_us, {name: duration(us) for name, _tone, us in rows})
        columns.append(Column([(tone, us) for _name, tone, us in rows], tip))
    return duration_chart(columns, _labels(series), as_lines=True)


def _coming(load: insight.GetComingLoadResponse) -> Chart:
    columns = []
    for point in load.points:
        rows = {_("Ticks"): f"{point.ticks:,}", _("Waiting"): f"{point.waiting:,}"}
        parts = [("info", point.ticks), ("plain", point.waiting)]
        columns.append(Column(parts, _tip(point.at_us, rows)))
    return count_chart(columns, _labels(load))


def _labels(
    series: insight.GetSeriesResponse | insight.GetComingLoadResponse,
) -> list[tuple[float, str]]:
    points = series.points
    return time_labels(points[0].at_us, points[-1].at_us + series.step_us) if points else []


def _tip(at_us: int, rows: dict[str, str]) -> str:
    return "\n".join([moment_text(at_us), *(f"{name}: {value}" for name, value in rows.items())])
