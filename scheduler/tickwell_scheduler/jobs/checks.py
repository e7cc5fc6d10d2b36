"""Refuses a definition by the rules shared with the SDK, and by what only a node can tell.

See also `links.py`.
"""

from collections.abc import Callable, Collection

from tickwell.v1 import types_pb2 as pb
from tickwell.values import definitions
from tickwell.values.definitions import FIELDS, DefinitionError
from tickwell_scheduler.jobs.timing import calendar_of, checked_schedule
from tickwell_scheduler.refusal import invalid
from tickwell_scheduler.schedule import ScheduleError


def _refusing[**P](rule: Callable[P, None]) -> Callable[P, None]:
    def checked(*args: P.args, **kwargs: P.kwargs) -> None:
        try:
            rule(*args, **kwargs)
        except (DefinitionError, ScheduleError) as error:
            raise invalid(error.field, str(error)) from None

    return checked


check_duration = _refusing(definitions.check_duration)
check_labels = _refusing(definitions.check_labels)
check_range = _refusing(definitions.check_range)


@_refusing
def check(definition: pb.JobDefinition, written: Collection[str] = FIELDS) -> None:
    definitions.check_definition(definition, written)
    probe = pb.JobDefinition()
    probe.CopyFrom(definition)
    if definition.HasField("calendar"):
        check_days(definition.calendar.days)
        probe.calendar.days.SetInParent()  # Whether its name is known is for `links.py` to say.
    checked_schedule(probe, 0)


@_refusing
def check_days(days: pb.Days) -> None:
    definitions.check_days(days)
    calendar_of(pb.Calendar(days=days))
