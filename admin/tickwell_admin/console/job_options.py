"""A job's options as the text fields of a form, and back. They come from the SDK's table."""

from collections.abc import Mapping
from typing import Any

from tickwell.client import JobInfo
from tickwell.errors import InvalidInput
from tickwell.options.dates import bound_us
from tickwell.options.definitions import SCHEDULES, THINGS_TO_RUN, thing_to_run
from tickwell.options.forms import Plain, made, to_text
from tickwell.options.parts import Http, Script
from tickwell.options.table import OPTIONS
from tickwell.values import definitions
from tickwell_admin.console.i18n import _

TIMINGS = (*SCHEDULES, "after")
NEED_A_SCHEDULE = ("zone", *definitions.NEED_A_SCHEDULE)
# Every option that has no place of its own in the form, so that a new one appears by itself.
POLICIES = tuple(
    name
    for name in OPTIONS
    if name not in ("description", "arguments", *THINGS_TO_RUN, *TIMINGS, *NEED_A_SCHEDULE)
)
# The fields that hold what the SDK and the node name in a refusal.
RENAMES = dict.fromkeys(("attempts", "delays", "factor", "max_delay"), "retry") | {
    "job": "name",
    "schedule": "timing",
    "program": "runs",
}


def label_of(option: str) -> str:
    """In English."""
    return "HTTP" if option == "http" else option.replace("_", " ").capitalize()


def fields_of_job(job: JobInfo) -> dict[str, str]:
    fields = {
        name: to_text(name, value)
        for name, value in job.options.items()
        if name not in ("script", "http")
    }
    if job.script:
        fields |= {"script": job.script.source, "language": job.script.language}
    if call := job.http:
        headers = "\n".join(f"{name}: {value}" for name, value in call.headers.items())
        fields |= {"http": call.url, "method": call.method or "", "headers": headers}
        fields |= {"body": call.body or ""}
    timing = next((name for name in TIMINGS if name in job.options), "")
    fields |= {
        "timing": timing,
        "runs": "" if job.program_hidden else thing_to_run(job.options) or "",
    }
    return {name: text.replace("\r\n", "\n") for name, text in fields.items()}


def options_in(fields: Mapping[str, str]) -> dict[str, Any]:
    """Those that are filled in. The fields of a kind that was not chosen do not count."""
    runs, timing = fields.get("runs"), fields.get("timing")
    unchosen = {*THINGS_TO_RUN, *TIMINGS} - {runs, timing}
    unchosen |= set() if timing in SCHEDULES else set(NEED_A_SCHEDULE)
    options: dict[str, Any] = {
        name: text
        for name in OPTIONS
        if name not in unchosen and (text := fields.get(name, "").strip())
    }
    if "script" in options:
        options["script"] = {
            "source": fields["script"],
            "language": fields.get("language", "shell"),
        }
    if "http" in options:
        options["http"] = {
            "url": options["http"],
            "method": fields.get("method", "").strip() or None,
            "headers": _headers(fields.get("headers", "")),
            "body": fields.get("body") or None,
        }
    return options


def problems_in(fields: Mapping[str, str], options: Mapping[str, Any]) -> dict[str, str]:
    """By field: all of them at once, where the SDK would stop at the first."""
    chosen = (fields.get("runs", ""), fields.get("timing", ""))
    problems = {name: _("Fill this in.") for name in chosen if name and name not in options}
    for name, value in options.items():
        try:
            if name in ("start", "end"):
                bound_us(name, value, options.get("zone", ""))
            elif (name, value) != ("route", "broadcast"):
                OPTIONS[name].write(value)
        except InvalidInput as error:
            problems["zone" if error.field == "zone" else name] = str(error)
    return problems


def changes(before: Mapping[str, Any], after: Mapping[str, Any]) -> dict[str, Any]:
    """Only what was edited becomes an override. The rest goes on following the code."""
    changed = {name: after.get(name) for name in OPTIONS if after.get(name) != before.get(name)}
    if thing_to_run(changed):  # It takes the place of the others.
        return {k: v for k, v in changed.items() if v is not None or k not in THINGS_TO_RUN}
    return changed


def shown(option: str, value: Plain) -> str:
    if value is None:
        return _("none")
    if option == "script":
        return made(Script, value).source
    if option == "http":
        call = made(Http, value)
        headers = [f"{name}: {text}" for name, text in call.headers.items()]
        return "\n".join([f"{call.method or 'POST'} {call.url}", *headers, call.body or ""]).strip()
    return to_text(option, value)


def _headers(text: str) -> dict[str, str]:
    lines = [line.partition(":") for line in text.splitlines() if line.strip()]
    if not all(colon for _name, colon, _value in lines):
        raise InvalidInput(_("Write each header on a line, as Name: value."), field="headers")
    return {name.strip(): value.strip() for name, _colon, value in lines}
