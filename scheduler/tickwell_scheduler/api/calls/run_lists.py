"""List and count the runs that match a filter, and group those that failed by their errors."""

from dataclasses import replace

from tickwell.v1 import scheduler_pb2 as api
from tickwell.v1 import types_pb2 as pb
from tickwell_scheduler.api.call import Call
from tickwell_scheduler.api.checks import page_size, run_cursor
from tickwell_scheduler.api.finding import run_query
from tickwell_scheduler.api.run_views import run_view
from tickwell_scheduler.error_groups import pattern_of
from tickwell_scheduler.store import jobs, listing, search
from tickwell_scheduler.store.search import RunRow
from tickwell_scheduler.store.tx import Tx

MOST_GROUPS = 100


async def list_runs(call: Call, request: api.ListRunsRequest) -> api.ListRunsResponse:
    limit, before = page_size("limit", request.limit), run_cursor(request.cursor)

    def read(tx: Tx) -> api.ListRunsResponse:
        page = listing.page(tx, run_query(tx, call.access, "view", request.filter), before, limit)
        return api.ListRunsResponse(
            runs=_views(tx, page.runs),
            next_cursor=str(page.before or ""),
            searched_to_at_us=page.before if page.cut_short else 0,  # Ids follow the clock.
        )

    return await call.node.database.read(read)


async def count_runs(call: Call, request: api.CountRunsRequest) -> api.CountRunsResponse:
    def read(tx: Tx) -> api.CountRunsResponse:
        query = run_query(tx, call.access, "view", request.filter)
        response = api.CountRunsResponse()
        for state, count in listing.counts(tx, query):
            response.counts.add(state=pb.RunState.ValueType(state), count=count._asdict())
        return response

    return await call.node.database.read(read)


async def list_error_groups(
    call: Call, request: api.ListErrorGroupsRequest
) -> api.ListErrorGroupsResponse:
    before = run_cursor(request.cursor)

    def read(tx: Tx) -> api.ListErrorGroupsResponse:
        query = run_query(tx, call.access, "view", request.filter)
        failed = replace(query, states=frozenset({pb.RUN_STATE_FAILED}))
        groups, floor = listing.error_groups(tx, failed, before)
        largest = sorted(groups, key=lambda group: (-group.runs, -group.example_id))[:MOST_GROUPS]
        rows = search.ended_by_id(tx, [group.example_id for group in largest])
        examples = {view.id: view for view in _views(tx, rows)}
        response = api.ListErrorGroupsResponse(
            left_out=len(groups) - len(largest),
            next_cursor=str(floor or ""),
            searched_to_at_us=floor,
        )
        for group in largest:
            if example := examples.get(group.example_id):  # Retention may just have taken it.
                response.groups.add(
                    id=group.id,
                    pattern=pattern_of(example.error),
                    runs=group.runs,
                    jobs=group.jobs,
                    first_ended_at_us=group.first_ended_at,
                    last_ended_at_us=group.last_ended_at,
                    example=example,
                )
        return response

    return await call.node.database.read(read)


def _views(tx: Tx, runs: list[RunRow]) -> list[pb.Run]:
    their_jobs = jobs.by_id(tx, {run.job_id for run in runs})
    return [run_view(run, their_jobs[run.job_id]) for run in runs]
