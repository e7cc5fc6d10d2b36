"""Submit, for services and for people."""

from tickwell.v1 import scheduler_pb2 as api
from tickwell_scheduler.api.audit import Change
from tickwell_scheduler.api.call import Call
from tickwell_scheduler.api.known_jobs import KnownJobs
from tickwell_scheduler.api.submissions import check_order
from tickwell_scheduler.api.submit_group import store_group
from tickwell_scheduler.store.tx import Tx


async def submit(call: Call, request: api.SubmitRequest) -> api.SubmitResponse:
    if call.access.is_person:
        return await _submit_in_person(call, request)
    return await call.node.submitter.store(check_order(request, call.access, call.node.clock.now()))


async def _submit_in_person(call: Call, request: api.SubmitRequest) -> api.SubmitResponse:
    """A person's submissions are audited, and so share no transaction with others."""
    now = call.node.clock.now()
    order = check_order(request, call.access, now)
    ids = await call.node.ids.reserve(len(request.submissions))

    def store(tx: Tx) -> api.SubmitResponse:
        (outcome,) = store_group(tx, [order], ids, now, KnownJobs())
        if isinstance(outcome, Exception):
            raise outcome
        pairs = zip(request.submissions, outcome.runs, strict=True)
        new = ((asked, run.run_id) for asked, run in pairs if run.created and run.run_id in ids)
        call.changed(*(Change(order.app, f"run:{run_id}", after=asked) for asked, run_id in new))
        return outcome

    # The order carries the request id, and keeps its own receipt.
    return await call.once(api.SubmitRequest(), request.app, api.SubmitResponse, store)
