"""How callers name a run, or a set of runs."""

from collections.abc import Iterable
from datetime import datetime
from typing import TypedDict

from tickwell.checks import (
    checked_choice,
    checked_count,
    checked_instant,
    checked_key,
    checked_name,
    checked_text,
    one_or_several,
    refuse_unknown,
)
from tickwell.client.base import BaseClient
from tickwell.client.results import Run, RunState, SubmittedRun
from tickwell.errors import InvalidInput
from tickwell.v1 import scheduler_pb2 as api
from tickwell.values.enums import STATES
from tickwell.values.limits import LARGEST_ID
from tickwell.values.text import quoted

type RunOrJob = int | str | SubmittedRun | Run
"""A run or its id; or, beside a `key`, the name of its job."""


class RunFilter(TypedDict, total=False):
    """Every part that is given must match. Each `from` is inclusive, and each `before` is not.

    Shards are left out, unless `shards_of` names their whole.
    """

    job: str | None
    state: RunState | Iterable[RunState] | None
    key: str | None
    due_from: datetime | None
    due_before: datetime | None
    created_from: datetime | None
    created_before: datetime | None
    error_contains: str | None
    error_group: int | None
    not_retried: bool
    shards_of: int | SubmittedRun | Run | None


def select_run(client: BaseClient, run: RunOrJob, key: str | None) -> api.RunSelector:
    if key is not None:
        job = checked_name("job", run)
        return api.RunSelector(app=client.required_app(), job=job, key=checked_key(key))
    run_id = run.id if isinstance(run, SubmittedRun | Run) else run
    if isinstance(run_id, str) and run_id.strip().isdecimal() and len(run_id) < 30:
        run_id = int(run_id)  # As it comes from a URL or a form.
    if isinstance(run_id, bool) or not isinstance(run_id, int) or not 0 < run_id <= LARGEST_ID:
        raise InvalidInput(
            f"run {quoted(run)} is not a run's id. Give an id, or a job's name and a key.",
            field="run",
        )
    return api.RunSelector(id=run_id, app=client.app or "")


def select_runs(client: BaseClient, given: RunFilter) -> api.RunFilter:
    refuse_unknown(given, RunFilter.__annotations__, of="a filter of runs")
    message = api.RunFilter(app=client.app or "")
    if (job := given.get("job")) is not None:
        message.app, message.job = client.required_app(), checked_name("job", job)
    if (state := given.get("state")) is not None:
        if not (words := one_or_several(state)):
            raise InvalidInput("state is empty. Name a state, or leave it out.", field="state")
        message.states.extend([checked_choice("state", word, STATES.numbers) for word in words])
    if (key := given.get("key")) is not None:
        message.key = checked_key(key)
    # On the wire zero means "no limit", and no run is due before 1970.
    for bound in ("due_from", "due_before", "created_from", "created_before"):
        if (moment := given.get(bound)) is not None:
            setattr(message, f"{bound}_at_us", max(checked_instant(bound, moment), 1))
    if (group := given.get("error_group")) is not None:
        message.error_group = checked_count("error_group", group, 1, LARGEST_ID)
    message.not_retried = bool(given.get("not_retried"))
    if (text := given.get("error_contains")) is not None:
        message.error_contains = checked_text("error_contains", text)
        if not message.error_contains:
            raise InvalidInput(
                "error_contains is empty, so every run would match. Give text, or leave it out.",
                field="error_contains",
            )
    if (whole := given.get("shards_of")) is not None:
        message.whole_id = select_run(client, whole, None).id
    return message
