"""Read and change how long ended runs are kept."""

from tickwell.v1 import insight_pb2 as insight
from tickwell.values.instants import HOUR
from tickwell.values.limits import FURTHEST_US
from tickwell_scheduler.api.audit import Change
from tickwell_scheduler.api.call import Call
from tickwell_scheduler.refusal import invalid
from tickwell_scheduler.store import cluster, retention_settings
from tickwell_scheduler.store.retention_settings import Kept
from tickwell_scheduler.store.tx import Tx


async def get_retention(
    call: Call, _request: insight.GetRetentionRequest
) -> insight.GetRetentionResponse:
    settings = await call.node.database.read(lambda tx: _view(tx, call))
    return insight.GetRetentionResponse(settings=settings)


async def update_retention(
    call: Call, request: insight.UpdateRetentionRequest
) -> insight.UpdateRetentionResponse:
    call.access.require_admin()
    given = {
        field.name: value for field, value in request.ListFields() if field.name in Kept._fields
    }
    for name, value in given.items():
        if value and not HOUR <= value <= FURTHEST_US:
            part = name.removesuffix("_us")
            raise invalid(part, f"Keep {part} runs for between an hour and 100 years.")

    def update(tx: Tx) -> insight.UpdateRetentionResponse:
        cluster.lock_jobs(tx)  # One at a time, so that the audit trail has what really was before.
        before = _view(tx, call)
        retention_settings.store(tx, retention_settings.read(tx).stored._replace(**given))
        after = _view(tx, call)
        call.changed(Change("", "settings:retention", before, after))
        return insight.UpdateRetentionResponse(settings=after)

    return await call.once(request, "", insight.UpdateRetentionResponse, update)


def _view(tx: Tx, call: Call) -> insight.RetentionSettings:
    stored, flags = retention_settings.read(tx)
    own = call.node.settings
    flags = flags.or_else(Kept(own.retention_us, own.failed_retention_us))  # If none has led yet.
    return insight.RetentionSettings(
        in_force=insight.Retention(**stored.or_else(flags)._asdict()),
        stored=insight.Retention(**stored._asdict()),
        flags=insight.Retention(**flags._asdict()),
    )
