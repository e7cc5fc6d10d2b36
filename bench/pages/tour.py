"""The pages to time, with the filters that are hardest to answer as well as the usual ones."""

from typing import Any
from urllib.parse import urlencode

from bench.pages.fleet import BIG, BUSY, SMALL
from bench.pages.seed import ERRORS
from tickwell.values.instants import DAY, HOUR, from_us, now_us
from tickwell_scheduler.error_groups import group_of

_FOR_ADMINS = ("/users", "/tokens", "/audit", "/retention", "/alerts/channels")


def tour(api: Any, *, admin: bool) -> dict[str, str]:
    """Paths by title. Whoever is no administrator may see only the small app."""
    app, job = (BUSY, "close_order") if admin else (SMALL, "job-6")
    of_job = {"app": app, "job": job}
    long_ago = now_us() - 4 * DAY
    hour = {"from": _time(long_ago), "before": _time(long_ago + HOUR)}

    def run_in(state: str, **where: str) -> int:
        matching = {"app": app, **where, "states": [f"RUN_STATE_{state}"]}
        return int(api.ListRuns(filter=matching, limit=1).runs[0].id)

    ended, waiting = run_in("SUCCEEDED"), run_in("WAITING", job="reindex" if admin else "")
    pages: dict[str, tuple[str, dict[str, object]]] = {
        "overview": ("/", {}),
        "overview, a day": ("/", {"range": "1d"}),
        "overview, 30 days": ("/", {"range": "30d"}),
        "jobs": ("/jobs", {}),
        "jobs, by text": ("/jobs", {"q": "work job-1"}),
        **{
            f"jobs, {only}": ("/jobs", {"only": only})
            for only in ("failing", "overdue", "no_executor")
        },
        "a job": (f"/apps/{app}/jobs/{job}", {}),
        "a job with a graph": (f"/apps/{BIG if admin else SMALL}/jobs/job-6", {}),
        "a job's form": (f"/apps/{app}/jobs/{job}/edit", {}),
        "runs": ("/runs", {}),
        **{
            f"runs, {state}": ("/runs", {"state": state})
            for state in ("waiting", "running", "failed", "expired")
        },
        "runs of an app": ("/runs", {"app": BIG if admin else SMALL}),
        "runs of an app, failed": ("/runs", {"app": BIG if admin else SMALL, "state": "failed"}),
        "runs of a job": ("/runs", {**of_job}),
        "runs of a job, waiting": ("/runs", of_job | {"state": "waiting"}),
        "runs of a job, skipped": ("/runs", of_job | {"state": "skipped"}),
        "runs of a quiet job": ("/runs", {"app": SMALL, "job": "job-8"}),
        "runs, by key": ("/runs", {"key": "order-42"}),
        "runs of an hour long ago": ("/runs", {**hour}),
        "runs of a job in that hour": ("/runs", {**hour, **of_job, "state": "failed"}),
        "runs, by error": ("/runs", {"error": "no address"}),
        "runs, by an error that none has": ("/runs", {"error": "no such text"}),
        "runs of a job, by that error": ("/runs", of_job | {"error": "no such text"}),
        "runs of an error group": ("/runs", {"group": group_of(ERRORS[0] % 1)}),
        "dead letters": ("/dead-letters", {}),
        "dead letters of an app": ("/dead-letters", {"app": app}),
        "search for a key": ("/find", {"q": "order-42"}),
        "an ended run": (f"/runs/{ended}", {}),
        "a waiting run": (f"/runs/{waiting}", {}),
        **{path[1:]: (path, {}) for path in ("/executors", "/alerts", "/apps", "/calendars")},
        **{path[1:]: (path, {}) for path in _FOR_ADMINS if admin},
    }
    return {title: f"{path}?{urlencode(query)}" for title, (path, query) in pages.items()}


def _time(at: int) -> str:
    return from_us(at).isoformat(timespec="seconds")
