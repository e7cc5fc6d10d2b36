"""How jobs are shown."""

from collections.abc import Sequence

from tickwell.client import JobInfo, RetryInfo
from tickwell.options.dates import zone_or_utc
from tickwell.options.definitions import PROGRAMS, SCHEDULES, fields_of
from tickwell.options.forms import Plain, made, to_text
from tickwell.options.parts import Http, Script
from tickwell.options.table import OPTIONS
from tickwell.values.urls import without_login
from tickwell_admin.cli import times
from tickwell_admin.cli.output import counted, print_fields, print_table, say


def full_name(job: JobInfo) -> str:
    return f"{job.app}/{job.name}"


def print_jobs(jobs: Sequence[JobInfo]) -> None:
    print_table(
        [
            {
                "job": full_name(job),
                "state": _state(job),
                "schedule": _schedule(job),
                "next tick": times.shown_with_distance(job.next_tick_at),
                "overrides": (job.declared is not None and ",".join(job.overrides)) or None,
                "error": job.problem,
            }
            for job in jobs
        ]
    )


def print_job(job: JobInfo) -> None:
    tick = job.next_tick_at and job.next_tick_at.astimezone(zone_or_utc(job.zone))
    print_fields(
        {
            "job": full_name(job),
            "was": ", ".join(job.former_names),
            "state": _state(job),
            "problem": job.problem,
            "ticks": job.schedule_words,
            "next tick": tick and f"{times.shown_as_tick(tick)} ({times.distance(tick)})",
            **{name: _option_line(job, name) for name in OPTIONS},
            "created": times.shown_with_distance(job.created_at),
        }
    )
    if job.script and job.script.source:
        say("\n" + job.script.source.rstrip("\n"))


def is_overridden(job: JobInfo, option: str) -> bool:
    """A job that no code declares has nothing to override."""
    return job.declared is not None and OPTIONS[option].field in fields_of(job.overrides)


def option_text(name: str, value: Plain) -> str:
    """In the form that its flag takes, but for programs. Logins and headers are kept secret."""
    if value is None:
        return "none"
    if name == "script":
        script = made(Script, value)
        lines = len(script.source.splitlines())
        return f"{script.language}, {counted(lines, 'line')}" if lines else script.language
    if name == "http":
        call = made(Http, value)
        headers = "".join(f", header {header}" for header in call.headers)
        body = "" if call.body is None else f", body {call.body!r}"
        return f"{call.method or 'POST'} {without_login(call.url)}{headers}{body}"
    return to_text(name, value)


def next_tick_sentence(job: JobInfo) -> str:
    if job.app_paused:
        return " Its app is paused."
    if job.paused:
        return " It is paused."
    tick = times.shown_with_distance(job.next_tick_at)
    return f" Its next tick is {tick}." if tick else ""


def _option_line(job: JobInfo, name: str) -> str | None:
    value, declared = job.options.get(name), (job.declared or {}).get(name)
    if value is not None and name in PROGRAMS and job.program_hidden:
        return "(shown only to administrators)"
    text = _retry(job.retry) if name == "retry" else option_text(name, value)
    if is_overridden(job, name) and (value, declared) != (None, None):
        return f"{text}  (override; declared: {option_text(name, declared)})"
    return text if value is not None or name == "retry" else None


def _state(job: JobInfo) -> str:
    # A fixed delay has no next tick while its run is going.
    finished = bool(job.cron or job.every) and not (job.next_tick_at or job.paused or job.problem)
    flags = {
        "app paused" if job.app_paused else "paused": job.paused,
        "broken": job.problem,
        "finished": finished,
        "no executor": not job.offered,
    }
    return ", ".join(word for word, holds in flags.items() if holds) or "ready"


def _schedule(job: JobInfo) -> str | None:
    for name in (*SCHEDULES, "after"):
        if name in job.options:
            lead = "" if name == "cron" else f"{name.replace('_', ' ')} "
            zone = f" ({job.zone})" if job.zone else ""
            return f"{lead}{option_text(name, job.options[name])}{zone}"
    return None


def _retry(policy: RetryInfo | None) -> str:
    if policy is None:
        return "the default"
    if policy.attempts == 1:
        return "never"
    waits = ", ".join(str(times.length(each)) for each in policy.delays[: policy.attempts - 1])
    text = f"{policy.attempts} attempts, after {'about ' if policy.jitter else ''}{waits}"
    if policy.attempts - 1 > len(policy.delays) and policy.factor > 1:
        text += f", then x{policy.factor:g} up to {times.length(policy.max_delay)}"
    return text
