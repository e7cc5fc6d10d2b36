"""What an executor offers, and stopping its supply of work."""

from bisect import bisect_right

from tickwell.v1 import insight_pb2 as insight
from tickwell.values.text import quoted, suggestion
from tickwell_scheduler.api.audit import Change
from tickwell_scheduler.api.call import Call
from tickwell_scheduler.api.checks import page_size
from tickwell_scheduler.api.finding import check_app
from tickwell_scheduler.insight.staff import Staff
from tickwell_scheduler.refusal import not_found
from tickwell_scheduler.store import cluster, members
from tickwell_scheduler.store.members import ExecutorRow
from tickwell_scheduler.store.tx import Tx


async def list_handlers(
    call: Call, request: insight.ListHandlersRequest
) -> insight.ListHandlersResponse:
    check_app(call.access, "view", request.app)
    limit = page_size("limit", request.limit)

    def read(tx: Tx) -> list[str]:
        offering = Staff(tx).offering(_find(tx, request.app, request.executor).digest)
        return sorted({name for name, _ in offering.handlers.values()}) if offering else []

    names = await call.node.database.read(read)
    end = (start := bisect_right(names, request.cursor)) + limit
    return insight.ListHandlersResponse(
        handlers=names[start:end], next_cursor=names[end - 1] if end < len(names) else ""
    )


async def drain_executor(
    call: Call, request: insight.DrainExecutorRequest
) -> insight.DrainExecutorResponse:
    check_app(call.access, "operate", request.app)

    def drain(tx: Tx) -> insight.DrainExecutorResponse:
        cluster.next_jobs_version(tx)  # So the leader looks before it claims again.
        executor = _find(tx, request.app, request.executor)
        members.set_drained(tx, executor.id, not request.undo)
        before, after = {"drained": bool(executor.drained)}, {"drained": not request.undo}
        call.changed(Change(request.app, f"executor:{executor.name}", before, after))
        return insight.DrainExecutorResponse(running=members.executor_loads(tx).get(executor.id, 0))

    return await call.once(request, request.app, insight.DrainExecutorResponse, drain)


def _find(tx: Tx, app: str, name: str) -> ExecutorRow:
    of_app = {each.name: each for each in members.live_executors(tx) if each.app == app}
    if name not in of_app:
        advice = suggestion(name, list(of_app)) or " It may have left."
        raise not_found("executor", f"App {quoted(app)} has no executor {quoted(name)}.{advice}")
    return of_app[name]
