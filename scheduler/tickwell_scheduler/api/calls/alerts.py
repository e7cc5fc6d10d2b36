"""List and dismiss alerts."""

from tickwell.v1 import alerts_pb2 as api
from tickwell_scheduler.alerts.wording import view
from tickwell_scheduler.api.audit import Change
from tickwell_scheduler.api.call import Call
from tickwell_scheduler.api.checks import check_name, cursor_numbers, page_size
from tickwell_scheduler.api.finding import find_job
from tickwell_scheduler.refusal import not_found, wrong_state
from tickwell_scheduler.store import alerts
from tickwell_scheduler.store.alerts import AlertQuery
from tickwell_scheduler.store.tx import Tx


async def list_alerts(call: Call, request: api.ListAlertsRequest) -> api.ListAlertsResponse:
    if request.app or request.job:
        check_name("app", request.app)
    reach = call.access.reach("view", request.app)
    limit = page_size("limit", request.limit)
    before = None
    if request.cursor:
        closed_at, alert_id = cursor_numbers(request.cursor, 2)
        before = (closed_at, alert_id)

    def read(tx: Tx) -> api.ListAlertsResponse:
        query = AlertQuery(reach, None, request.closed, request.include_muted)
        if request.job:
            job = find_job(tx, call.access, "view", request.app, request.job)
            query = query._replace(job_id=job.id)
        found = alerts.page(tx, query, before, limit + 1)
        response = api.ListAlertsResponse(alerts=[view(*each) for each in tx.paced(found[:limit])])
        if len(found) > limit:
            last = response.alerts[-1]
            response.next_cursor = f"{last.closed_at_us}.{last.id}"
        if not request.closed:
            whole = before is None and len(found) <= limit
            response.open_count = len(found) if whole else alerts.count(tx, query)
        return response

    return await call.node.database.read(read)


async def dismiss_alert(call: Call, request: api.DismissAlertRequest) -> api.DismissAlertResponse:
    def dismiss(tx: Tx) -> api.DismissAlertResponse:
        alerts.raise_version(tx)
        found = alerts.by_id(tx, [request.id])
        if not found or not call.access.allows("view", found[0][0].app, found[0][1]):
            raise not_found("id", f"There is no alert {request.id}.")
        alert, job = found[0]
        call.access.require("operate", alert.app)
        call.changed()
        if not alert.closed_at:
            if alert.kind != api.ALERT_KIND_FAILING:
                message = (
                    f"Alert {alert.id} would open again while its cause lasts. Mute it instead."
                )
                raise wrong_state(message)
            alert = alert._replace(closed_at=call.node.clock.now(), dismissed=1)
            alerts.save(tx, [alert])
            call.changed(Change(alert.app, f"job:{job}", after={"dismissed_alert": alert.id}))
        return api.DismissAlertResponse(alert=view(alert, job))

    return await call.once(request, "", api.DismissAlertResponse, dismiss)
