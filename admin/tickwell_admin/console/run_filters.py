"""Which runs are meant, as a URL says it. Lists and actions on many runs share this."""

from flask import request

from tickwell.errors import InvalidInput
from tickwell.v1 import insight_pb2 as insight
from tickwell.v1 import scheduler_pb2 as api
from tickwell.values.limits import LARGEST_ID
from tickwell_admin.console.i18n import _
from tickwell_admin.console.nodes import call
from tickwell_admin.console.states import STATES, state_word
from tickwell_admin.console.times import parse_time

PARAMETERS = ("app", "job", "state", "key", "error", "from", "before", "group", "whole", "id")
# What the node calls those that it may refuse.
RENAMES = {"error_contains": "error"}

_STATES = {state_word(state): state for state in STATES}


def filter_parameters() -> dict[str, list[str]]:
    return {name: request.args.getlist(name) for name in PARAMETERS if request.args.get(name)}


def run_filter() -> api.RunFilter:
    """Raises `InvalidInput`: to leave out a part that makes no sense would widen an action."""
    given = {name: request.args.get(name, "").strip() for name in PARAMETERS}
    app, job = _app_and_job(given["app"], given["job"])
    words = [word.lower() for word in request.args.getlist("state") if word]
    if not _STATES.keys() >= set(words):
        raise InvalidInput(_("There is no such state."), field="state")
    return api.RunFilter(
        app=app,
        job=job,
        states=[_STATES[word] for word in words],
        key=given["key"] or request.args.get("key", ""),
        error_contains=given["error"],
        created_from_at_us=(given["from"] and parse_time("from", given["from"])) or 0,
        created_before_at_us=(given["before"] and parse_time("before", given["before"])) or 0,
        error_group=_number("group", given["group"] or "0"),
        not_retried=bool(given["group"]),  # A group is one of the dead letters.
        whole_id=_number("whole", given["whole"] or "0"),
        ids=[_number("id", each) for each in request.args.getlist("id")],
    )


def _app_and_job(app: str, job: str) -> tuple[str, str]:
    """A job's name is enough, if only one app has it."""
    if "/" in job:
        app, _slash, job = job.partition("/")
    if app or not job:
        return app, job
    found = call(
        insight.SearchJobsRequest(text=job, limit=200, recent=1), insight.SearchJobsResponse
    )
    apps = [each.job.app for each in found.jobs if each.job.name == job]
    if len(apps) != 1:
        several = _("Several apps have this job. Choose one.")
        raise InvalidInput(several if apps else _("No app has a job of this name."), field="job")
    return apps[0], job


def _number(field: str, text: str) -> int:
    digits = text.strip().removeprefix("-")
    if not (digits.isdecimal() and len(digits) < 20 and int(digits) <= LARGEST_ID):
        raise InvalidInput(_("This link is damaged: an id is not a number."), field=field)
    return int(text)
