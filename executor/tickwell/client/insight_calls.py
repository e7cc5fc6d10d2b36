"""How jobs and runs are doing."""

from collections.abc import Iterable
from typing import Unpack

from tickwell.checks import checked_choice, checked_text, one_or_several
from tickwell.client.base import BaseClient
from tickwell.client.insight_results import (
    CONDITIONS,
    Count,
    ErrorGroups,
    JobCondition,
    JobSummary,
    read_group,
    read_summary,
)
from tickwell.client.paging import all_items
from tickwell.client.plan import Plan
from tickwell.client.results import RunState
from tickwell.client.selectors import RunFilter, select_runs
from tickwell.v1 import insight_pb2 as insight
from tickwell.v1 import scheduler_pb2 as api
from tickwell.values.enums import STATES

_JOBS_IN_A_PAGE = 200


def search_jobs(
    client: BaseClient, text: str = "", *, only: JobCondition | Iterable[JobCondition] = ()
) -> Plan[list[JobSummary]]:
    """The jobs that have all the words in their names or description, and meet all of `only`."""
    chosen = [checked_choice("only", word, CONDITIONS.numbers) for word in one_or_several(only)]
    request = insight.SearchJobsRequest(
        app=client.app or "",
        text=checked_text("text", text),
        conditions=chosen,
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
