"""Cancel, reschedule and retry many runs. Each request does one page, whole or not at all."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from itertools import count
from typing import Any, Unpack

import msgspec
from google.protobuf.message import Message

from tickwell.checks import checked_key, checked_name
from tickwell.client.base import BaseClient
from tickwell.client.change import Change
from tickwell.client.plan import Plan
from tickwell.client.results import EFFECTS, CancelEffect
from tickwell.client.run_changes import new_time
from tickwell.client.selectors import RunFilter, select_runs
from tickwell.errors import InvalidInput, TickwellError
from tickwell.v1 import scheduler_pb2 as api
from tickwell.values import limits
from tickwell.values.durations import Duration
from tickwell.values.text import quoted


class Cancelled(msgspec.Struct, frozen=True):
    """Of the runs that had already started, no further attempt will."""

    cancelled: int
    already_started: int


class Rescheduled(msgspec.Struct, frozen=True):
    """Runs that would have expired before the new time were left as they were."""

    rescheduled: int
    would_expire: int


def retry_all(
    client: BaseClient, *, request_id: str | None = None, **filters: Unpack[RunFilter]
) -> Plan[int]:
    """Retries each ended run that matches and has not been retried, and returns how many.

    With no `state`, it means the failed ones.
    """
    with (change := Change(request_id)):
        request = api.RetryRunsRequest(filter=select_runs(client, filters))
    return (yield from _pages(client, change, request, api.RetryRunsResponse, "retried"))["retried"]


def cancel_all(
    client: BaseClient,
    *,
    kill: bool = False,
    request_id: str | None = None,
    **filters: Unpack[RunFilter],
) -> Plan[Cancelled]:
    """Cancels each run that matches. With no `state`, it means those that wait; with `kill`, those
    that are running too."""
    with (change := Change(request_id)):
        request = api.CancelRunsRequest(filter=_narrowed(client, filters), kill=kill)
        if kill and not request.filter.states:
            request.filter.MergeFrom(select_runs(client, {"state": ("waiting", "running")}))
    fields = Cancelled.__struct_fields__
    return Cancelled(
        **(yield from _pages(client, change, request, api.CancelRunsResponse, *fields))
    )


def reschedule_all(
    client: BaseClient,
    *,
    delay: Duration | None = None,
    at: datetime | None = None,
    request_id: str | None = None,
    **filters: Unpack[RunFilter],
) -> Plan[Rescheduled]:
    """Moves each waiting run that matches to `delay` from now, or to `at`."""
    with (change := Change(request_id)):
        request = api.RescheduleRunsRequest(filter=_narrowed(client, filters))
        new_time(request, delay, at)
    fields = Rescheduled.__struct_fields__
    totals = yield from _pages(client, change, request, api.RescheduleRunsResponse, *fields)
    return Rescheduled(**totals)


def cancel_keys(
    client: BaseClient,
    job: str,
    keys: Iterable[str],
    *,
    kill: bool = False,
    accept_undeclared: bool = False,
    request_id: str | None = None,
) -> Plan[list[CancelEffect]]:
    """What `cancel` does, for each of a job's keys in order, and far more quickly."""
    change = Change(request_id)
    effects: list[CancelEffect] = []
    try:
        if isinstance(keys, str | bytes) or not isinstance(keys, Iterable):
            raise InvalidInput(f"keys is {quoted(keys)}. Give a list of them.", field="keys")
        app, job = client.required_app(), checked_name("job", job)
        checked = [checked_key(key) for key in keys]
        for start in range(0, len(checked), limits.PAGE):
            request = api.CancelKeysRequest(
                request_id=change.part(start),
                app=app,
                job=job,
                keys=checked[start : start + limits.PAGE],
                kill=kill,
                accept_undeclared=accept_undeclared,
            )
            response = yield from client.nodes.call(request, api.CancelKeysResponse)
            effects += (EFFECTS[effect] for effect in response.effects)
    except TickwellError as error:
        change.complete(error, f"The first {len(effects):,} keys were done" if effects else "")
        raise
    return effects


def _narrowed(client: BaseClient, filters: RunFilter) -> api.RunFilter:
    """A forgotten filter must not reach the runs of every app."""
    matching = select_runs(client, filters)
    if all(field.name == "states" for field, _ in matching.ListFields()):
        raise InvalidInput(
            "That would reach the runs of every app. Name an app, or give a filter.", field="app"
        )
    return matching


def _pages(
    client: BaseClient, change: Change, request: Any, response_type: type[Message], *fields: str
) -> Plan[Counter[str]]:
    """Adds up these fields of the answers. The first is named for what is done to the runs."""
    totals = Counter[str]()
    try:
        for page in count():
            request.request_id = change.part(page)
            response: Any = yield from client.nodes.call(request, response_type)
            totals.update({field: getattr(response, field) for field in fields})
            request.cursor = response.next_cursor
            if not request.cursor:
                break
    except TickwellError as error:
        done = totals[fields[0]]
        change.complete(error, f"{done:,} runs were {fields[0]}" if done else "")
        raise
    return totals
