"""The options of `@app.job`, and the definition that they declare. See also `table`.

The node checks what only it can, such as a cron's syntax, when an executor connects.
"""

from collections.abc import Iterable, Mapping
from datetime import date, datetime
from typing import Any, Literal, TypedDict
from zoneinfo import ZoneInfo

from tickwell.checks import refuse_unknown
from tickwell.errors import InvalidInput
from tickwell.options.dates import refuse_misspelt_zone
from tickwell.options.definitions import checked, write_options
from tickwell.options.parts import (
    AnyOf,
    Calendar,
    Http,
    Misfire,
    MisfirePolicy,
    Named,
    Overlap,
    OverlapPolicy,
    Parents,
    Script,
    job_names,
)
from tickwell.options.table import OPTIONS
from tickwell.options.values import refused
from tickwell.retry import Retry
from tickwell.v1.types_pb2 import JobDefinition, Schedule
from tickwell.values.durations import Duration
from tickwell.values.text import quoted, storable


class _Policies(TypedDict, total=False):
    cron: str | None
    every: Duration | None
    fixed_delay: Duration | None
    zone: str | ZoneInfo | None
    start: datetime | date | str | None
    end: datetime | date | str | None
    jitter: Duration | None
    misfire: MisfirePolicy | Misfire | None
    calendar: str | Calendar | None
    after: Parents | AnyOf | None
    arguments: Mapping[str, Any] | None
    retry: Retry | None
    timeout: Duration | None
    overlap: OverlapPolicy | Overlap | None
    limit: int | None
    rate: str | None
    route: str | None
    labels: Mapping[str, str] | None
    shards: int | Literal["broadcast"] | None


class JobOptions(_Policies, total=False):
    """What code declares. None is the same as leaving an option out."""

    name: str | None
    was: str | Iterable[str] | None
    isolate: bool | None


class JobSettings(_Policies, total=False):
    """What can be set through the API."""

    description: str | None
    handler: str | Named | None
    script: str | Script | None
    command: str | None
    http: str | Http | None


_DECLARABLE = tuple(dict.fromkeys(["name", *JobOptions.__annotations__]))


def define(options: JobOptions, *, description: str, app_zone: str) -> JobDefinition:
    if api_only := options.keys() & OPTIONS.keys() - {*_DECLARABLE}:
        raise InvalidInput(
            f"{min(api_only)} is for jobs that are made through the API. A declared job runs its "
            "function, and is described by its docstring.",
            field=min(api_only),
        )
    refuse_unknown(options, _DECLARABLE, of="a job")
    former_names(options)
    if not isinstance(options.get("isolate"), bool | None):
        raise refused("isolate", options["isolate"], "Give True or False.")
    settings = {name: value for name, value in options.items() if name in OPTIONS}
    zoned = any(options.get(name) is not None for name in ("cron", "calendar", "start", "end"))
    if options.get("zone") is not None and not zoned:
        raise refused("zone", options["zone"], "It has no effect without a cron or a calendar.")
    definition = write_options({"description": storable(description), **settings}, zone=app_zone)
    _check_zone(definition.schedule)
    return checked(definition)


def _check_zone(schedule: Schedule) -> None:
    """Catches the usual slips early. The node, which parses the cron, has the last word."""
    refuse_misspelt_zone(schedule.zone)
    fields = schedule.cron.split()
    hour = fields[1 if len(fields) == 5 else 2] if len(fields) >= 5 else ""
    if hour.isdecimal() and not schedule.zone:
        raise InvalidInput(
            f"zone is missing, and the cron {quoted(schedule.cron)} names an hour. Give one such "
            "as 'Asia/Shanghai', on the job or in App(zone=).",
            field="zone",
        )


def former_names(options: JobOptions) -> tuple[str, ...]:
    """The option `was`, however it was written."""
    return () if options.get("was") is None else job_names("was", options["was"])
