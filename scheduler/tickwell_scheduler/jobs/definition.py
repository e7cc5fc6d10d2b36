"""Checks, stores and reads a job's definition."""

from base64 import b64decode, b64encode
from functools import lru_cache

from tickwell.v1 import types_pb2 as pb
from tickwell.values import limits
from tickwell.values.durations import format_duration
from tickwell.values.instants import MINUTE, SECOND
from tickwell_scheduler.refusal import invalid
from tickwell_scheduler.schedule import Schedule, ScheduleError, parse_schedule
from tickwell_scheduler.store.jobs import JobRow

DEFAULT_RETRY = pb.RetryPolicy(attempts=3, delays_us=[30 * SECOND, 5 * MINUTE], jitter=0.1)
DESCRIPTION_LENGTH = 1000
LISTED_DELAYS = 1000


def encode(definition: pb.JobDefinition) -> str:
    return b64encode(definition.SerializeToString(deterministic=True)).decode()


@lru_cache(maxsize=4096)
def decode(stored: str) -> pb.JobDefinition:
    """The message is shared, so it must not be changed."""
    return pb.JobDefinition.FromString(b64decode(stored))


def retry_policy(job: JobRow) -> pb.RetryPolicy:
    definition = decode(job.definition)
    return definition.retry if definition.HasField("retry") else DEFAULT_RETRY


def schedule_of(job: JobRow) -> Schedule | None:
    """Raises `ScheduleError` if it can no longer be evaluated."""
    definition = decode(job.definition)
    return (
        _parse(definition.schedule, job.scheduled_at) if definition.HasField("schedule") else None
    )


def checked_schedule(schedule: pb.Schedule, anchor: int) -> Schedule:
    try:
        return _parse(schedule, anchor)
    except ScheduleError as error:
        raise invalid(error.field, str(error)) from None


def _parse(schedule: pb.Schedule, anchor: int) -> Schedule:
    return parse_schedule(
        cron=schedule.cron, every=schedule.every_us, zone=schedule.zone, anchor=anchor
    )


def check(definition: pb.JobDefinition) -> None:
    if len(definition.description) > DESCRIPTION_LENGTH:
        raise invalid("description", f"description is over {DESCRIPTION_LENGTH:,} characters.")
    if definition.HasField("schedule"):
        checked_schedule(definition.schedule, 0)
    if definition.HasField("retry"):
        _check_retry(definition.retry)
    check_duration("timeout", definition.timeout_us)


def _check_retry(retry: pb.RetryPolicy) -> None:
    if not 1 <= retry.attempts <= limits.ATTEMPTS:
        raise invalid("attempts", f"attempts is {retry.attempts}. Use 1 to {limits.ATTEMPTS:,}.")
    if not (retry.attempts > 1) <= len(retry.delays_us) <= LISTED_DELAYS:
        count = len(retry.delays_us)
        raise invalid("delays", f"delays has {count:,} items. Give 1 to {LISTED_DELAYS:,}.")
    for delay in retry.delays_us:
        check_duration("delays", delay)
    check_duration("max_delay", retry.max_delay_us)
    if retry.factor and not retry.factor >= 1:
        raise invalid("factor", f"factor is {retry.factor}. Use 1 or more.")
    if not 0 <= retry.jitter <= 1:
        raise invalid("jitter", f"jitter is {retry.jitter}. Use a fraction from 0 to 1.")


def check_duration(field: str, duration: int) -> None:
    if not 0 <= duration <= limits.FURTHEST_US:
        raise invalid(field, f"{field} is {format_duration(duration)}. Use 0 to 100 years.")
