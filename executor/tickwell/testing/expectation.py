"""What an assertion looks for, and what it says when that is not so."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any, TypedDict

from tickwell.arguments import encode_arguments
from tickwell.checks import checked_choice, checked_duration, checked_instant, refuse_unknown
from tickwell.client import Run, RunState
from tickwell.job import Job
from tickwell.values.durations import Duration, format_duration
from tickwell.values.enums import STATES
from tickwell.values.instants import MICROSECOND

_MOST_SHOWN = 30


class Expected(TypedDict, total=False):
    """Every part that is given must match. `delay` counts from the submission."""

    key: str | None
    delay: Duration
    at: datetime
    priority: int
    state: RunState


class Expectation:
    def __init__(
        self, job: Job[..., Any] | None, arguments: Mapping[str, Any] | None, parts: Expected
    ) -> None:
        # A slip here would make `assert_not_submitted` pass for ever.
        refuse_unknown(parts, Expected.__annotations__, of="an assertion")
        if job:
            job.handler.check_names(dict.fromkeys([*job.handler.required, *(arguments or ())]))
        self._job = job
        self._arguments: dict[str, Any] = json.loads(encode_arguments(arguments or {}))
        self._parts: dict[str, object] = dict(parts)
        if "delay" in parts:
            self._parts["delay"] = checked_duration("delay", parts["delay"]) * MICROSECOND
        if "at" in parts:
            checked_instant("at", parts["at"])
        if "state" in parts:
            words = {word: word for word in STATES.values()}
            self._parts["state"] = checked_choice("state", parts["state"], words)

    def matches(self, run: Run) -> bool:
        is_of_job = not self._job or (run.app, run.job) == (self._job.app.name, self._job.name)
        return (
            is_of_job
            and self._arguments.items() <= (run.arguments or {}).items()
            and self._parts.items() <= _parts_of(run).items()
        )

    def failure(self, wanted: str, matching: int, submitted: Sequence[Run]) -> AssertionError:
        job = self._job.name if self._job else "any job"
        sought = _described(job, self._arguments, self._parts)
        lines = [f"Expected {wanted} of {sought}, and found {matching}."]
        lines.append("These were submitted:" if submitted else "Nothing was submitted.")
        # The likeliest culprits first, since only some are shown.
        ranked = sorted(submitted, key=lambda run: (not self.matches(run), run.job != job))
        for run in ranked[:_MOST_SHOWN]:
            parts = _parts_of(run).items()
            shown = {
                name: part for name, part in parts if name in self._parts or (part and name != "at")
            }
            lines.append(f"  {_described(run.job, run.arguments or {}, shown)}")
        if len(ranked) > _MOST_SHOWN:
            lines.append(f"  and {len(ranked) - _MOST_SHOWN:,} more")
        return AssertionError("\n".join(lines))


def _parts_of(run: Run) -> dict[str, object]:
    return {
        "key": run.key,
        "delay": run.due_at - run.created_at,
        "at": run.due_at,
        "priority": run.priority,
        "state": run.state,
    }


def _described(job: str, arguments: Mapping[str, Any], parts: Mapping[str, object]) -> str:
    call = ", ".join(f"{name}={value!r:.200}" for name, value in arguments.items())
    return " ".join([f"{job}({call})", *(f"{name}={_shown(part)}" for name, part in parts.items())])


def _shown(part: object) -> str:
    if isinstance(part, timedelta):
        return format_duration(max(part // MICROSECOND, 0))
    return part.isoformat() if isinstance(part, datetime) else repr(part)
