"""Get and wait for runs, and read their logs."""

from itertools import accumulate

from tickwell.v1 import scheduler_pb2 as api
from tickwell.v1 import types_pb2 as pb
from tickwell.values.instants import MINUTE, SECOND
from tickwell.values.limits import MIB
from tickwell_scheduler.api.call import Call
from tickwell_scheduler.api.checks import cursor_numbers
from tickwell_scheduler.api.finding import require_run
from tickwell_scheduler.api.run_views import ATTEMPTS_SHOWN, attempt_views, run_view
from tickwell_scheduler.insight.waits import why_waiting
from tickwell_scheduler.store import attempts
from tickwell_scheduler.store.search import UNFINISHED
from tickwell_scheduler.store.tx import Tx

LOG_CHUNKS = 200
LOG_CHARACTERS = MIB // 2


async def get_run(call: Call, request: api.GetRunRequest) -> api.GetRunResponse:
    return api.GetRunResponse(run=await _get(call, request.run))


async def wait_run(call: Call, request: api.WaitRunRequest) -> api.WaitRunResponse:
    run = await _get(call, request.run, with_reason=False)
    if run.state in UNFINISHED:
        timeout = min(request.timeout_us or MINUTE, MINUTE)
        await call.node.watcher.wait(run.id, timeout / SECOND)
        call.access = await call.node.authenticator.identify(call.secret)  # It may be revoked.
        run = await _get(call, api.RunSelector(id=run.id))
    return api.WaitRunResponse(run=run)


async def _get(call: Call, selector: api.RunSelector, *, with_reason: bool = True) -> pb.Run:
    def read(tx: Tx) -> pb.Run:
        run, job = require_run(tx, call.access, "view", selector, full=True)
        earlier = attempts.latest(tx, run.id, ATTEMPTS_SHOWN) if run.attempt_id else []
        view = run_view(run, job)
        view.attempts.extend(attempt_views(run, earlier))
        if with_reason and run.state == pb.RUN_STATE_WAITING:
            last_outcome = earlier[-1].outcome if earlier else pb.OUTCOME_UNSPECIFIED
            view.wait.CopyFrom(why_waiting(tx, run, job, last_outcome, call.node.clock.now()))
        return view

    return await call.node.database.read(read)


async def read_log(call: Call, request: api.ReadLogRequest) -> api.ReadLogResponse:
    attempt_id, position = cursor_numbers(request.cursor, 2) if request.cursor else (0, 0)

    def read(tx: Tx) -> api.ReadLogResponse:
        # The state is read first: a run that has ended has all its log stored.
        run, _ = require_run(tx, call.access, "view", request.run)
        found = attempts.read_log(tx, run.id, (attempt_id, position), LOG_CHUNKS + 1)
        before_each = accumulate((len(row.text) for row in found), initial=0)
        sized = zip(found[:LOG_CHUNKS], before_each, strict=False)
        page = [row for row, before in sized if before < LOG_CHARACTERS]
        return api.ReadLogResponse(
            run_id=run.id,
            chunks=[pb.LogChunk(**row._asdict()) for row in page],
            next_cursor=f"{page[-1].attempt_id}.{page[-1].position}" if page else request.cursor,
            complete=run.state not in UNFINISHED and len(page) == len(found),
        )

    return await call.node.database.read(read)
