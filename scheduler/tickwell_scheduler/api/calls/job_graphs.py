"""The jobs that a job comes after, and those that come after it."""

from collections import defaultdict
from collections.abc import Iterator
from graphlib import TopologicalSorter
from itertools import islice

from tickwell.v1 import insight_pb2 as insight
from tickwell_scheduler.api.call import Call
from tickwell_scheduler.api.finding import find_job
from tickwell_scheduler.api.run_views import ended_view
from tickwell_scheduler.jobs.definition import decode
from tickwell_scheduler.store import activity, jobs
from tickwell_scheduler.store.tx import Tx

MOST_JOBS = 100

_Links = dict[int, list[int]]


async def get_job_graph(
    call: Call, request: insight.GetJobGraphRequest
) -> insight.GetJobGraphResponse:
    def read(tx: Tx) -> insight.GetJobGraphResponse:
        job = find_job(tx, call.access, "view", request.app, request.job)
        parents, children = _links(tx, job.app)
        near = list(islice(_nearest_first(job.id, parents, children), MOST_JOBS + 1))
        rows = {
            row.id: row
            for row in jobs.by_id(tx, near[:MOST_JOBS]).values()
            if any(call.access.allows("view", row.app, name) for name in row.names)
        }
        shown = {each: [parent for parent in parents[each] if parent in rows] for each in rows}
        last, depths = activity.recent(tx, list(rows), 1), _depths(shown)
        graph = insight.GetJobGraphResponse(more=len(near) > MOST_JOBS)
        for row in sorted(rows.values(), key=lambda row: (depths[row.id], row.name)):
            graph.jobs.add(
                name=row.name,
                parents=[rows[parent].name for parent in shown[row.id]],
                any=decode(row.definition).after.any,
                depth=depths[row.id],
                paused=bool(row.paused),
                last_run=next(map(ended_view, last[row.id]), None),
            )
        return graph

    return await call.node.database.read(read)


def _links(tx: Tx, app: str) -> tuple[_Links, _Links]:
    """By a job's id: its parents', and its children's."""
    named = [
        (row.id, mention.removeprefix("after:"))
        for row in jobs.with_parents(tx, app)
        for mention in (row.mentions or "").split()
        if row.heir_id is None and mention.startswith("after:")
    ]
    ids = jobs.ids_by_name(tx, app, list({name for _, name in named}))
    parents: _Links = defaultdict(list)
    children: _Links = defaultdict(list)
    for child, name in named:
        if ids.get(name, child) != child:
            parents[child].append(ids[name])
            children[ids[name]].append(child)
    return parents, children


def _nearest_first(job_id: int, parents: _Links, children: _Links) -> Iterator[int]:
    yield job_id
    seen, edge = {job_id}, [(job_id, parents), (job_id, children)]
    for reached, links in edge:  # It grows as it is walked.
        for other in links[reached]:
            if other not in seen:
                seen.add(other)
                edge.append((other, links))
                yield other


def _depths(parents: _Links) -> dict[int, int]:
    depths: dict[int, int] = {}
    for job_id in TopologicalSorter(parents).static_order():
        depths[job_id] = 1 + max((depths[parent] for parent in parents[job_id]), default=-1)
    return depths
