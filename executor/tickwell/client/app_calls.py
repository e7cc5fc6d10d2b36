"""An app's settings and its named calendars."""

from tickwell.checks import checked_name
from tickwell.client.base import BaseClient
from tickwell.client.change import Change
from tickwell.client.job_results import AppInfo
from tickwell.client.plan import Plan
from tickwell.options.messages import read_days, write_days
from tickwell.options.parts import Calendar
from tickwell.v1 import scheduler_pb2 as api


def apps(client: BaseClient) -> Plan[list[AppInfo]]:
    """The apps that the token reaches, and that have a job or a setting."""
    response = yield from client.nodes.call(api.ListAppsRequest(), api.ListAppsResponse)
    return list(map(_read_app, response.apps))


def pause_app(client: BaseClient, *, request_id: str | None = None) -> Plan[AppInfo]:
    """Pauses every job of the app, those declared later included."""
    return _update(client, api.UpdateAppRequest(paused=True), request_id)


def resume_app(client: BaseClient, *, request_id: str | None = None) -> Plan[AppInfo]:
    """Ends the app's pause. Jobs that were paused one by one stay paused."""
    return _update(client, api.UpdateAppRequest(paused=False), request_id)


def pause_new_schedules(
    client: BaseClient, on: bool = True, *, request_id: str | None = None
) -> Plan[AppInfo]:
    """Sets whether a job that gets its first schedule starts paused, as staging may want."""
    return _update(client, api.UpdateAppRequest(pause_new_schedules=on), request_id)


def calendars(client: BaseClient) -> Plan[dict[str, Calendar]]:
    """The app's named calendars, by name."""
    request = api.ListCalendarsRequest(app=client.required_app())
    response = yield from client.nodes.call(request, api.ListCalendarsResponse)
    by_name = sorted(response.calendars, key=lambda each: each.name)
    return {each.name: read_days(each.days) for each in by_name}


def put_calendar(
    client: BaseClient, name: str, calendar: Calendar, *, request_id: str | None = None
) -> Plan[Calendar]:
    """Makes or replaces a named calendar. The jobs that name it follow at once."""
    with Change(request_id) as request_id:
        named = api.NamedCalendar(name=checked_name("name", name), days=write_days(calendar))
        request = api.PutCalendarRequest(
            request_id=request_id, app=client.required_app(), calendar=named
        )
        response = yield from client.nodes.call(request, api.PutCalendarResponse)
    return read_days(response.calendar.days)


def delete_calendar(client: BaseClient, name: str, *, request_id: str | None = None) -> Plan[None]:
    """Deletes a named calendar that no job names."""
    with Change(request_id) as request_id:
        request = api.DeleteCalendarRequest(
            request_id=request_id, app=client.required_app(), name=checked_name("name", name)
        )
        yield from client.nodes.call(request, api.DeleteCalendarResponse)


def _update(
    client: BaseClient, request: api.UpdateAppRequest, request_id: str | None
) -> Plan[AppInfo]:
    with Change(request_id) as request.request_id:
        request.app = client.required_app()
        response = yield from client.nodes.call(request, api.UpdateAppResponse)
    return _read_app(response.app)


def _read_app(message: api.App) -> AppInfo:
    return AppInfo(message.name, message.paused, message.pause_new_schedules)
