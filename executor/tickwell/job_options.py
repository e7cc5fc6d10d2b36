"""The options of `@app.job`, and the definition that they declare.

A new option needs a line in `JobOptions` and one in `define`. The node checks what only it can,
such as a cron or the name of a zone, when an executor connects.
"""

from typing import TypedDict
from zoneinfo import ZoneInfo

from tickwell.checks import checked_duration, refuse_unknown
from tickwell.errors import InvalidInput
from tickwell.retry import Retry
from tickwell.v1.types_pb2 import JobDefinition, RetryPolicy, Schedule
from tickwell.values.durations import Duration
from tickwell.values.text import quoted, storable


class JobOptions(TypedDict, total=False):
    """None is the same as leaving an option out."""

    name: str | None
    cron: str | None
    every: Duration | None
    zone: str | ZoneInfo | None
    retry: Retry | None
    timeout: Duration | None


def define(options: JobOptions, *, description: str, app_zone: str) -> JobDefinition:
    refuse_unknown(options, JobOptions.__annotations__, of="a job")
    return JobDefinition(
        description=storable(description),
        schedule=_schedule(options, app_zone),
        retry=_retry_policy(options.get("retry")),
        timeout_us=_length("timeout", options.get("timeout")),
    )


def zone_name(zone: str | ZoneInfo | None) -> str:
    if zone is None:
        return ""
    name = zone.key if isinstance(zone, ZoneInfo) else zone
    if not name or not isinstance(name, str):
        raise InvalidInput(
            f"zone is {quoted(zone)}. Give an IANA name such as 'Asia/Shanghai' or 'UTC'.",
            field="zone",
        )
    return storable(name)


def _schedule(options: JobOptions, app_zone: str) -> Schedule | None:
    cron, every, zone = options.get("cron"), options.get("every"), options.get("zone")
    if cron is None:
        if zone is not None:
            raise InvalidInput(
                f"zone {quoted(zone)} has no effect without a cron. Add cron=, or drop the zone.",
                field="zone",
            )
        return None if every is None else Schedule(every_us=_length("every", every))
    if every is not None:
        raise InvalidInput(
            f"cron={quoted(cron)} and every={quoted(every)} are two schedules. Keep one.",
            field="every",
        )
    if not isinstance(cron, str) or not cron.strip():
        raise InvalidInput(f"cron is {quoted(cron)}. Give text such as '0 2 * * *'.", field="cron")
    return Schedule(cron=storable(cron), zone=zone_name(zone) or app_zone)


def _retry_policy(retry: Retry | None) -> RetryPolicy | None:
    if retry is None:
        return None
    if not isinstance(retry, Retry):
        raise InvalidInput(
            f"retry is {quoted(retry)}. Give a Retry, such as Retry(attempts=5); "
            "Retry(attempts=1) never retries.",
            field="retry",
        )
    return retry.policy


def _length(field: str, value: Duration | None) -> int:
    if value is None:
        return 0
    if length := checked_duration(field, value):
        return length
    raise InvalidInput(f"{field} is {quoted(value)}. Give more, or leave it out.", field=field)
