"""Get, wait for and list runs, and read their logs."""

from time import monotonic
from typing import Unpack

from tickwell.checks import checked_count, checked_duration, checked_text
from tickwell.client.base import BaseClient
from tickwell.client.plan import Emit, Pause, Plan, Stream
from tickwell.client.results import (
    LogChunk,
    Run,
    RunPage,
    read_run,
)
from tickwell.client.selectors import RunFilter, RunOrJob, select_run, select_runs
from tickwell.errors import WaitTimeout
from tickwell.v1 import scheduler_pb2 as api
from tickwell.values import limits
from tickwell.values.durations import Duration, format_duration
from tickwell.values.instants import SECOND

_LONGEST_POLL = 30.0  # Under the minute after which load balancers tend to drop a quiet call.
_LOG_INTERVAL = 0.2
_FIRST_PAGE = 100


def get(client: BaseClient, run: RunOrJob, *, key: str | None = None) -> Plan[Run]:
    """A run, by its id or by its job and key. A key means the latest run that had it."""
    request = api.GetRunRequest(run=select_run(client, run, key))
    response = yield from client.nodes.call(request, api.GetRunResponse)
    return read_run(response.run)


def wait(
    client: BaseClient, run: RunOrJob, *, key: str | None = None, timeout: Duration | None = None
) -> Plan[Run]:
    """The run once it has ended, in whatever state. Raises `WaitTimeout` after `timeout`."""
    request = api.WaitRunRequest(run=select_run(client, run, key))
    timeout_us = limits.FURTHEST_US if timeout is None else checked_duration("timeout", timeout)
    give_up_at = monotonic() + timeout_us / SECOND

    def hold() -> float:
        request.timeout_us = max(round(min(give_up_at - monotonic(), _LONGEST_POLL) * SECOND), 1)
        return request.timeout_us / SECOND

    while True:
        response = yield from client.nodes.call(request, api.WaitRunResponse, hold=hold)
        found = read_run(response.run)
        if found.ended:
            return found
        if monotonic() >= give_up_at:
            raise WaitTimeout(
                f"Run {found.id} is still {found.state} after {format_duration(timeout_us)}.",
                run_id=found.id,
            )
        request.run.CopyFrom(api.RunSelector(id=found.id))  # Its key may pass to another run.


def runs(client: BaseClient, **filters: Unpack[RunFilter]) -> Stream[Run]:
    """The runs that match, the most recently made first. Pages are fetched as they are needed."""
    request = api.ListRunsRequest(filter=select_runs(client, filters), limit=_FIRST_PAGE)
    while True:
        response = yield from client.nodes.call(request, api.ListRunsResponse)
        for message in response.runs:
            yield Emit(read_run(message))
        if not response.next_cursor:
            return
        request.cursor, request.limit = response.next_cursor, limits.PAGE


def runs_page(
    client: BaseClient,
    *,
    limit: int = _FIRST_PAGE,
    cursor: str | None = None,
    **filters: Unpack[RunFilter],
) -> Plan[RunPage]:
    """One page of `runs`. For the next, pass its `next_cursor` with the same filters."""
    request = api.ListRunsRequest(
        filter=select_runs(client, filters),
        limit=checked_count("limit", limit, 1, limits.PAGE),
        cursor=checked_text("cursor", cursor or ""),
    )
    response = yield from client.nodes.call(request, api.ListRunsResponse)
    return RunPage(tuple(map(read_run, response.runs)), response.next_cursor or None)


def logs(
    client: BaseClient, run: RunOrJob, *, key: str | None = None, follow: bool = False
) -> Stream[LogChunk]:
    """A run's log so far, over all its attempts; with `follow`, until the run has ended."""
    request = api.ReadLogRequest(run=select_run(client, run, key))
    while True:
        response = yield from client.nodes.call(request, api.ReadLogResponse)
        for chunk in response.chunks:
            yield Emit(LogChunk(chunk.attempt_id, chunk.text))
        if response.complete or not (response.chunks or follow):
            return
        if not response.chunks:
            yield Pause(_LOG_INTERVAL)
        request = api.ReadLogRequest(
            run=api.RunSelector(id=response.run_id), cursor=response.next_cursor
        )
