"""The calendars' part in `apply_jobs`: what would change, tried out before any is stored."""

from collections.abc import Iterable, Mapping

from tickwell.checks import checked_name
from tickwell.client import app_calls
from tickwell.client.base import BaseClient
from tickwell.client.change import about
from tickwell.client.job_results import CalendarChange
from tickwell.client.plan import Plan
from tickwell.errors import InvalidInput
from tickwell.options.messages import read_days, write_days
from tickwell.options.parts import Calendar
from tickwell.v1 import scheduler_pb2 as api
from tickwell.v1 import types_pb2 as pb
from tickwell.values.instants import DAY


def changed_calendars(
    client: BaseClient, wanted: Mapping[str, Calendar]
) -> Plan[tuple[CalendarChange, ...]]:
    present = (yield from app_calls.calendars(client)) if wanted else {}
    changes = []
    for name, calendar in wanted.items():
        with about("Calendar", name, None):
            days = write_days(calendar)
            if read_days(days) == present.get(checked_name("name", name)):
                continue
            if name not in present and not (yield from _refusal_of(client, pb.Calendar(name=name))):
                raise InvalidInput("that is a country's code. Choose another name.", field="name")
            if refusal := (yield from _refusal_of(client, pb.Calendar(days=days))):
                raise refusal
        changes.append(CalendarChange(name, present.get(name), read_days(days)))
    return tuple(changes)


def _refusal_of(client: BaseClient, calendar: pb.Calendar) -> Plan[InvalidInput | None]:
    """Only a node knows the countries, and a preview asks it without storing anything."""
    daily = pb.Schedule(every_us=DAY, zone="UTC")
    request = api.PreviewScheduleRequest(schedule=daily, calendar=calendar, count=1)
    try:
        yield from client.nodes.call(request, api.PreviewScheduleResponse)
    except InvalidInput as refusal:
        return refusal
    return None


def rehearsal_of(
    request: api.ApplyJobsRequest, calendars: Iterable[CalendarChange]
) -> api.ApplyJobsRequest:
    """A dry run, in which a job carries the days of a calendar that is not stored yet."""
    rehearsal = api.ApplyJobsRequest(dry_run=True)
    rehearsal.MergeFrom(request)
    new = {each.name: write_days(each.after) for each in calendars if each.before is None}
    for edit in rehearsal.edits:
        for definition in (edit.values, edit.declared):
            if definition.calendar.name in new:
                definition.calendar.days.CopyFrom(new[definition.calendar.name])
    return rehearsal
