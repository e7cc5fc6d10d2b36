"""Cancel, reschedule and retry runs."""

from datetime import datetime
from itertools import count
from typing import Unpack

from tickwell.checks import checked_duration, checked_instant
from tickwell.client.base import BaseClient
from tickwell.client.change import Change
from tickwell.client.plan import Plan
from tickwell.client.results import (
    EFFECTS,
    CancelEffect,
    RescheduleEffect,
    SubmittedRun,
    read_submitted,
)
from tickwell.client.selectors import RunFilter, RunOrJob, select_run, select_runs
from tickwell.errors import InvalidInput, TickwellError
from tickwell.v1 import scheduler_pb2 as api
from tickwell.values.durations import Duration


def cancel(
    client: BaseClient,
    run: RunOrJob,
    *,
    key: str | None = None,
    kill: bool = False,
    accept_undeclared: bool = False,
    request_id: str | None = None,
) -> Plan[CancelEffect]:
    """Makes sure that no further attempt of a run starts. A running one finishes, unless `kill`.

    Returns "cancelled", "already_started", "already_ended" or "not_found". A job that the cluster
    has never heard of raises `NotFound`, or with `accept_undeclared` gives "not_found".
    """
    with Change(request_id) as request_id:
        request = api.CancelRunRequest(
            request_id=request_id,
            run=select_run(client, run, key),
            kill=kill,
            accept_undeclared=accept_undeclared,
        )
        response = yield from client.nodes.call(request, api.CancelRunResponse)
    effect: CancelEffect = EFFECTS[response.effect]
    return effect


def kill(
    client: BaseClient, run: RunOrJob, *, key: str | None = None, request_id: str | None = None
) -> Plan[CancelEffect]:
    """Cancels a run and stops its running attempt. To see it end, `wait` for it."""
    return cancel(client, run, key=key, kill=True, request_id=request_id)


def reschedule(
    client: BaseClient,
    run: RunOrJob,
    *,
    key: str | None = None,
    delay: Duration | None = None,
    at: datetime | None = None,
    accept_undeclared: bool = False,
    request_id: str | None = None,
) -> Plan[RescheduleEffect]:
    """Moves a waiting run to `delay` from now, or to `at`.

    Returns "rescheduled", "already_started", "already_ended" or "not_found".
    """
    with Change(request_id) as request_id:
        request = api.RescheduleRunRequest(
            request_id=request_id,
            run=select_run(client, run, key),
            accept_undeclared=accept_undeclared,
        )
        if (delay is None) == (at is None):
            raise InvalidInput("The new time is needed once. Give delay or at.", field="delay")
        if delay is None:
            request.at_us = checked_instant("at", at)
        else:
            request.delay_us = checked_duration("delay", delay)
        response = yield from client.nodes.call(request, api.RescheduleRunResponse)
    effect: RescheduleEffect = EFFECTS[response.effect]
    return effect


def retry(
    client: BaseClient, run: RunOrJob, *, key: str | None = None, request_id: str | None = None
) -> Plan[SubmittedRun]:
    """Makes a new run, due now, from an ended one."""
    with Change(request_id) as request_id:
        request = api.RetryRunRequest(request_id=request_id, run=select_run(client, run, key))
        response = yield from client.nodes.call(request, api.RetryRunResponse)
    return read_submitted(response.run, response.job, response.key or None)


def retry_all(
    client: BaseClient, *, request_id: str | None = None, **filters: Unpack[RunFilter]
) -> Plan[int]:
    """Retries each ended run that matches and has not been retried, and returns how many.

    With no `state`, it means the failed ones.
    """
    change = Change(request_id)
    retried = 0
    try:
        request = api.RetryRunsRequest(filter=select_runs(client, filters))
        for page in count():
            request.request_id = change.part(page)
            response = yield from client.nodes.call(request, api.RetryRunsResponse)
            retried += response.retried
            request.cursor = response.next_cursor
            if not request.cursor:
                break
    except TickwellError as error:
        change.complete(error, f"{retried:,} runs were retried" if retried else "")
        raise
    return retried
