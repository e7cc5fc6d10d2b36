"""Cancel, reschedule and retry one run."""

from datetime import datetime

from tickwell.checks import checked_duration, checked_instant, require_one_time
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
from tickwell.client.selectors import RunOrJob, select_run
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
        new_time(request, delay, at)
        response = yield from client.nodes.call(request, api.RescheduleRunResponse)
    effect: RescheduleEffect = EFFECTS[response.effect]
    return effect


def new_time(
    request: api.RescheduleRunRequest | api.RescheduleRunsRequest,
    delay: Duration | None,
    at: datetime | None,
) -> None:
    require_one_time(delay, at)
    if delay is None:
        request.at_us = checked_instant("at", at)
    else:
        request.delay_us = checked_duration("delay", delay)


def retry(
    client: BaseClient, run: RunOrJob, *, key: str | None = None, request_id: str | None = None
) -> Plan[SubmittedRun]:
    """Makes a new run, due now, from an ended one."""
    with Change(request_id) as request_id:
        request = api.RetryRunRequest(request_id=request_id, run=select_run(client, run, key))
        response = yield from client.nodes.call(request, api.RetryRunResponse)
    return read_submitted(response.run, response.job, response.key or None)
