"""How jobs and runs are doing; draining executors; retention."""

from collections.abc import Iterable
from typing import Unpack

from tickwell.checks import checked_choice, checked_duration, checked_text
from tickwell.client.base import BaseClient
from tickwell.client.change import Change
from tickwell.client.insight_results import (
    CONDITIONS,
    Count,
    ErrorGroups,
    JobCondition,
    JobSummary,
    Retention,
    read_group,
    read_retention,
    read_summary,
)
from tickwell.client.paging import all_items
from tickwell.client.plan import Plan
from tickwell.client.results import RunState
from tickwell.client.selectors import RunFilter, select_runs
from tickwell.errors import InvalidInput
from tickwell.v1 import insight_pb2 as insight
from tickwell.v1 import scheduler_pb2 as api
from tickwell.values import limits
from tickwell.values.durations import Duration
from tickwell.values.enums import STATES

_JOBS_IN_A_PAGE = 200


def search_jobs(
    client: BaseClient, text: str = "", *, only: JobCondition | Iterable[JobCondition] = ()
) -> Plan[list[JobSummary]]:
    """The jobs that have all the words in their names or description, and meet all of `only`."""
    numbers = {word: number for number, word in CONDITIONS.items()}
    several = isinstance(only, Iterable) and not isinstance(only, str)
    chosen = [checked_choice("only", word, numbers) for word in (only if several else [only])]
    request = insight.SearchJobsRequest(
        app=client.app or "",
        text=checked_text("text", text),
        conditions=map(insight.JobCondition.ValueType, chosen),
        limit=_JOBS_IN_A_PAGE,
    )
    return (
        yield from all_items(
            client, request, insight.SearchJobsResponse, lambda page: map(read_summary, page.jobs)
        )
    )


def count_runs(client: BaseClient, **filters: Unpack[RunFilter]) -> Plan[dict[RunState, Count]]:
    """How many runs match, by state. A large count stops early."""
    request = api.CountRunsRequest(filter=select_runs(client, filters))
    response = yield from client.nodes.call(request, api.CountRunsResponse)
    return {
        STATES[each.state]: Count(each.count.value, each.count.more) for each in response.counts
    }


def error_groups(
    client: BaseClient, *, cursor: str | None = None, **filters: Unpack[RunFilter]
) -> Plan[ErrorGroups]:
    """The latest few thousand failed runs that match, grouped by their errors."""
    request = api.ListErrorGroupsRequest(
        filter=select_runs(client, filters), cursor=checked_text("cursor", cursor or "")
    )
    response = yield from client.nodes.call(request, api.ListErrorGroupsResponse)
    return ErrorGroups(tuple(map(read_group, response.groups)), response.next_cursor or None)


def handlers(client: BaseClient, executor: str) -> Plan[list[str]]:
    """The jobs that an executor declares, by name."""
    request = insight.ListHandlersRequest(
        app=client.required_app(), executor=checked_text("executor", executor), limit=limits.PAGE
    )
    return (
        yield from all_items(
            client, request, insight.ListHandlersResponse, lambda page: page.handlers
        )
    )


def drain(
    client: BaseClient, executor: str, *, undo: bool = False, request_id: str | None = None
) -> Plan[int]:
    """Gives an executor no more work, until it is undone. Returns how many attempts it holds."""
    with Change(request_id) as request_id:
        request = insight.DrainExecutorRequest(
            request_id=request_id,
            app=client.required_app(),
            executor=checked_text("executor", executor),
            undo=undo,
        )
        response = yield from client.nodes.call(request, insight.DrainExecutorResponse)
    return response.running


def retention(client: BaseClient) -> Plan[Retention]:
    """How long failed runs, and other ended runs, are kept."""
    request = insight.GetRetentionRequest()
    return read_retention(
        (yield from client.nodes.call(request, insight.GetRetentionResponse)).settings
    )


def set_retention(
    client: BaseClient,
    *,
    ended: Duration | None = None,
    failed: Duration | None = None,
    reset: bool = False,
    request_id: str | None = None,
) -> Plan[Retention]:
    """Sets those that are given. With `reset`, the others follow the leader's flags again."""
    with Change(request_id) as request_id:
        request = insight.UpdateRetentionRequest(request_id=request_id)
        for part, given in (("ended", ended), ("failed", failed)):
            length = 0 if given is None else checked_duration(part, given)
            if given is not None and not length:  # On the wire, zero is a reset.
                raise InvalidInput(f"{part} is zero. Keep runs for at least an hour.", field=part)
            if length or reset:
                setattr(request, f"{part}_us", length)
        response = yield from client.nodes.call(request, insight.UpdateRetentionResponse)
    return read_retention(response.settings)
