"""Refuses a definition that is out of range or contradicts itself.

The SDK asks when a job is declared, and the node asks of whatever it is sent.
"""

import re
from collections.abc import Collection
from urllib.parse import urlsplit

from tickwell.v1 import types_pb2 as pb
from tickwell.values import limits
from tickwell.values.arguments import arguments_problem
from tickwell.values.durations import format_duration
from tickwell.values.instants import DAY, SECOND
from tickwell.values.names import handler_problem, name_problem, parent_problem
from tickwell.values.text import quoted

FIELDS = tuple(field.name for field in pb.JobDefinition.DESCRIPTOR.fields)
LATEST = 221_845_392 * 1000 * SECOND  # The year 9000.
MOST_PARENTS = 32
MOST_LABELS = 50
MOST_DAYS = 5000
PROGRAM_BYTES = 256 * limits.KIB
NEED_A_SCHEDULE = ("start", "end", "calendar", "misfire", "jitter")
_HTTP_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


class DefinitionError(ValueError):
    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


def check_definition(definition: pb.JobDefinition, written: Collection[str] = FIELDS) -> None:
    """An option that has no effect is refused only if it is among the fields being `written`."""
    check_range("description's length", len(definition.description), 0, 1000)
    check_duration("timeout", definition.timeout_us)
    if definition.HasField("retry"):
        _check_retry(definition.retry)
    _check_timing(definition, written)
    _check_control(definition)
    _check_after(definition)
    if definition.arguments_json:
        _refuse_if("arguments", arguments_problem(definition.arguments_json))
    if definition.handler:
        _refuse_if("handler", handler_problem(definition.handler))
    if definition.HasField("program"):
        if definition.handler:
            raise DefinitionError("handler", "handler is given beside a program. Keep one.")
        _check_program(definition.program)


def check_duration(field: str, duration: int) -> None:
    if not 0 <= duration <= limits.FURTHEST_US:
        raise DefinitionError(field, f"{field} is {format_duration(duration)}. Use 0 to 100 years.")


def check_range(what: str, value: float, least: int, most: int) -> None:
    """The field is the first word of `what`."""
    if not least <= value <= most:
        field = re.split("[ ']", what)[0]
        raise DefinitionError(field, f"{what} is {value:,}. Use {least:,} to {most:,}.")


def check_labels(labels: Collection[tuple[str, str]]) -> None:
    check_range("labels' number", len(labels), 0, MOST_LABELS)
    for name, value in labels:
        if not all(0 < len(text) <= 100 and text.isprintable() for text in (name, value)):
            label = quoted(f"{name}={value}")
            raise DefinitionError(
                "labels", f"label {label} needs a name and value of 1 to 100 characters."
            )


def check_days(days: pb.Days) -> None:
    check_range(
        "calendar's number of days", len(days.days_off) + len(days.working_days), 0, MOST_DAYS
    )


def _refuse_if(field: str, problem: str | None) -> None:
    if problem is not None:
        raise DefinitionError(field, problem)


def _check_enum(field: str, known: Collection[int], value: int) -> None:
    if value not in known:
        raise DefinitionError(field, f"{field} is {value}, which this release does not know.")


def _check_retry(retry: pb.RetryPolicy) -> None:
    check_range("attempts", retry.attempts, 1, limits.ATTEMPTS)
    check_range("delays' number", len(retry.delays_us), int(retry.attempts > 1), limits.DELAYS)
    for delay in retry.delays_us:
        check_duration("delays", delay)
    check_duration("max_delay", retry.max_delay_us)
    if retry.factor and not retry.factor >= 1:
        raise DefinitionError("factor", f"factor is {retry.factor}. Use 1 or more.")
    check_range("jitter", retry.jitter, 0, 1)


def _check_timing(definition: pb.JobDefinition, written: Collection[str]) -> None:
    if not definition.HasField("schedule"):
        for field, _ in definition.ListFields():
            option = field.name.partition("_")[0]
            if option in NEED_A_SCHEDULE and field.name in written:
                raise DefinitionError(
                    option, f"{option} has no effect without a schedule. Give one."
                )
    for option, moment in (("start", definition.start_at_us), ("end", definition.end_at_us)):
        if not 0 <= moment < LATEST:
            raise DefinitionError(
                option, f"{option} is out of range. Give a time from 1970 to 9000."
            )
    if 0 < definition.end_at_us < definition.start_at_us:
        raise DefinitionError("end", "end is before start, so the job would never tick.")
    check_duration("jitter", jitter := definition.jitter_us)
    if 0 < (period := definition.schedule.every_us) <= jitter:
        every = format_duration(period)
        raise DefinitionError(
            "jitter", f"jitter is {format_duration(jitter)}. Use less than every, {every}."
        )

    misfire = definition.misfire
    _check_enum("misfire", pb.MisfirePolicy.values(), misfire.policy)
    check_range("misfire's cap", misfire.cap, 0, 1000)
    if misfire.grace_us and not SECOND <= misfire.grace_us <= 365 * DAY:
        grace = format_duration(misfire.grace_us)
        raise DefinitionError("misfire", f"misfire's grace is {grace}. Use a second to a year.")
    if misfire.cap and misfire.policy != pb.MISFIRE_POLICY_ALL:
        raise DefinitionError("misfire", "misfire has a cap, which only 'all' takes.")

    if definition.HasField("calendar"):
        calendar = definition.calendar
        _check_enum("calendar", pb.OnDayOff.values(), calendar.on_day_off)
        if calendar.name or not calendar.HasField("days"):
            _refuse_if("calendar", name_problem("calendar", calendar.name))
        check_days(calendar.days)


def _check_control(definition: pb.JobDefinition) -> None:
    overlap, sharding = definition.overlap, definition.shards
    _check_enum("overlap", pb.OverlapPolicy.values(), overlap.policy)
    check_range("overlap's cap", overlap.cap, 0, 10_000)
    if overlap.cap and overlap.policy != pb.OVERLAP_POLICY_QUEUE:
        raise DefinitionError("overlap", "overlap has a cap, which only 'queue' takes.")
    check_range("limit", definition.limit, 0, 1_000_000)
    sharded = definition.HasField("shards")
    if definition.limit > 1 and overlap.policy > pb.OVERLAP_POLICY_ALLOW and not sharded:
        raise DefinitionError(
            "limit",
            f"limit is {definition.limit}, but this overlap lets only one run go at a time. "
            "Use overlap 'allow', or drop the limit.",
        )
    if definition.HasField("rate"):
        check_range("rate's count", definition.rate.count, 1, 1_000_000)
        check_duration("rate", definition.rate.per_us or -1)
    _check_enum("route", pb.Route.values(), definition.route)
    check_labels(definition.labels.items())
    if sharded and not sharding.broadcast:
        check_range("shards", sharding.count, 2, 1000)
    if sharding.broadcast and definition.route > pb.ROUTE_LEAST_LOADED:
        raise DefinitionError(
            "route", "route has no effect on a broadcast, which goes to every executor."
        )


def _check_after(definition: pb.JobDefinition) -> None:
    if not definition.HasField("after"):
        return
    parents = definition.after.jobs
    check_range("after's number of jobs", len(parents), 1, MOST_PARENTS)
    for parent in parents:
        _refuse_if("after", parent_problem("after's job", parent))
    if len(set(parents)) < len(parents):
        raise DefinitionError("after", "after names one job twice.")
    if definition.HasField("schedule"):
        raise DefinitionError(
            "after", "after is given beside a schedule. A job follows one or the other."
        )


def _check_program(program: pb.Program) -> None:
    check_range("program's size in bytes", program.ByteSize(), 0, PROGRAM_BYTES + 100)
    if program.HasField("http"):
        _check_http(program.http)
        return
    field, text = (
        ("script", program.script.source)
        if program.HasField("script")
        else ("command", program.command)
    )
    if not text.strip() or "\0" in text:
        raise DefinitionError(field, f"{field} is empty, or holds a NUL character.")
    if program.HasField("script"):
        _check_enum("language", pb.Language.values(), program.script.language or -1)


def _check_http(call: pb.HttpCall) -> None:
    try:
        url = urlsplit(call.url)
        usable = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        usable = False
    if not usable or not call.url.isprintable():
        raise DefinitionError("http", "http needs a URL that starts with http:// or https://.")
    if call.method and not _HTTP_TOKEN.fullmatch(call.method):
        raise DefinitionError("http", f"{quoted(call.method)} is not an HTTP method.")
    for name, value in call.headers.items():
        if not (_HTTP_TOKEN.fullmatch(name) and value.isascii() and value.isprintable()):
            raise DefinitionError("http", f"header {quoted(name)} must be one line of ASCII.")
