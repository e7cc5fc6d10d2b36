"""An app's settings and calendars."""

from functools import partial

from tickwell.v1 import scheduler_pb2 as api
from tickwell.v1.types_pb2 import Days
from tickwell.values.text import suggestion
from tickwell_scheduler.api.audit import Change
from tickwell_scheduler.api.call import Call, after_commit
from tickwell_scheduler.api.checks import check_name
from tickwell_scheduler.api.finding import check_app
from tickwell_scheduler.jobs import changes
from tickwell_scheduler.jobs.checks import check_days, check_range
from tickwell_scheduler.jobs.definition import composed, encode, parse
from tickwell_scheduler.refusal import invalid, not_found, wrong_state
from tickwell_scheduler.schedule import is_country
from tickwell_scheduler.store import apps, cluster, jobs
from tickwell_scheduler.store.apps import AppRow
from tickwell_scheduler.store.jobs import PAUSED_BY_APP
from tickwell_scheduler.store.tx import Tx

PAGE = 500  # The leader's loop gets a turn between pages.
MOST_CALENDARS = 100


async def list_apps(call: Call, _request: api.ListAppsRequest) -> api.ListAppsResponse:
    reach = call.access.reach("view")
    every = await call.node.database.read(apps.every)
    reached = (app for app in every if reach is None or any(app.name == name for name, _ in reach))
    return api.ListAppsResponse(apps=map(_view, reached))


async def update_app(call: Call, request: api.UpdateAppRequest) -> api.UpdateAppResponse:
    check_app(call.access, "operate", request.app)

    def update(tx: Tx) -> api.UpdateAppResponse:
        cluster.lock_jobs(tx)
        app = before = apps.settings(tx, request.app)
        if request.HasField("paused"):
            app = app._replace(paused=int(request.paused))
        if request.HasField("pause_new_schedules"):
            app = app._replace(pause_new_schedules=int(request.pause_new_schedules))
        apps.save_settings(tx, app)
        if request.HasField("paused") or request.HasField("pause_new_schedules"):  # Or it adds one.
            call.changed(Change(app.name, f"app:{app.name}", _view(before), _view(app)))
        return api.UpdateAppResponse(app=_view(app))

    def spread_pause(tx: Tx, after: str) -> str | None:
        cluster.lock_jobs(tx)
        paused = bool(apps.settings(tx, request.app).paused)
        page = jobs.page(tx, [(request.app, None)], (request.app, after), PAGE)
        pairs = [(job, changes.with_pause(job, paused, PAUSED_BY_APP)) for job in page]
        changes.save(tx, [(old, new) for old, new in pairs if old != new], call.node.clock.now())
        return page[-1].name if len(page) == PAGE else None

    response = await call.once(request, request.app, api.UpdateAppResponse, update)
    after: str | None = "" if request.HasField("paused") else None
    with after_commit():
        while after is not None:
            after = await call.node.database.write(partial(spread_pause, after=after))
    return response


async def put_calendar(call: Call, request: api.PutCalendarRequest) -> api.PutCalendarResponse:
    app, name, days = request.app, request.calendar.name, request.calendar.days
    check_app(call.access, "operate", app)
    check_name("name", name)
    if is_country(name):
        raise invalid("name", f"{name!r} is a country's code. Choose another name.")
    check_days(days)

    def put(tx: Tx) -> api.PutCalendarResponse:
        cluster.lock_jobs(tx)
        stored = apps.calendars_of(tx, app).get(name)
        before = None if stored is None else parse(Days, stored)
        apps.set_calendar(tx, app, name, encode(days))
        call.changed(Change(app, f"calendar:{name}", before, days))
        check_range("calendars' number", len(apps.calendars_of(tx, app)), 0, MOST_CALENDARS)
        return api.PutCalendarResponse(calendar=request.calendar)

    def spread(tx: Tx, job_ids: list[int]) -> None:
        cluster.lock_jobs(tx)
        calendars = apps.calendars_of(tx, app)
        pairs = [(job, composed(job, calendars)) for job in jobs.by_id(tx, job_ids).values()]
        present = [(old, new) for old, new in pairs if old.heir_id is None and old != new]
        changes.save(tx, present, call.node.clock.now())

    response = await call.once(request, app, api.PutCalendarResponse, put)
    with after_commit():
        users = await call.node.database.read(lambda tx: jobs.mentioning(tx, app, "calendar", name))
        for start in range(0, len(users), PAGE):
            job_ids = [job.id for job in users[start : start + PAGE]]
            await call.node.database.write(partial(spread, job_ids=job_ids))
    return response


async def list_calendars(
    call: Call, request: api.ListCalendarsRequest
) -> api.ListCalendarsResponse:
    check_app(call.access, "view", request.app)
    stored = await call.node.database.read(lambda tx: apps.calendars_of(tx, request.app))
    found = (api.NamedCalendar(name=name, days=parse(Days, days)) for name, days in stored.items())
    return api.ListCalendarsResponse(calendars=found)


async def delete_calendar(
    call: Call, request: api.DeleteCalendarRequest
) -> api.DeleteCalendarResponse:
    app, name = request.app, request.name
    check_app(call.access, "operate", app)
    check_name("name", name)

    def delete(tx: Tx) -> api.DeleteCalendarResponse:
        cluster.lock_jobs(tx)
        if name not in (calendars := apps.calendars_of(tx, app)):
            hint = suggestion(name, calendars)
            raise not_found("name", f"App {app!r} has no calendar {name!r}.{hint}")
        if users := jobs.mentioning(tx, app, "calendar", name):
            message = f"Calendar {name!r} is named by the job {users[0].name!r}. Change that first."
            raise wrong_state(message)
        apps.set_calendar(tx, app, name, None)
        call.changed(Change(app, f"calendar:{name}", parse(Days, calendars[name])))
        return api.DeleteCalendarResponse()

    return await call.once(request, app, api.DeleteCalendarResponse, delete)


def _view(app: AppRow) -> api.App:
    return api.App(
        name=app.name, paused=bool(app.paused), pause_new_schedules=bool(app.pause_new_schedules)
    )
