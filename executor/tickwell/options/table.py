"""Every option of a job's definition.

The decorator, the client, the CLI's flags, job files and diffs all come from this table. A new
option needs a row here, and for type checkers a line in `declaring` and in `JobInfo`.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tickwell.arguments import encode_arguments
from tickwell.checks import checked_handler, checked_text
from tickwell.errors import InvalidInput
from tickwell.options import messages
from tickwell.options.dates import zone_name
from tickwell.options.values import (
    count,
    exact_json,
    format_rate,
    length_or_none,
    length_us,
    pairs,
    parse_rate,
    refused,
)
from tickwell.options.words import ROUTES
from tickwell.v1 import types_pb2 as pb
from tickwell.values.arguments import arguments_problem
from tickwell.values.instants import from_us
from tickwell.values.text import storable


@dataclass(frozen=True)
class Option:
    name: str
    path: str  # Where in a `JobDefinition` it is kept.
    write: Callable[[Any], Any]  # From any form of the value to what is kept there,
    read: Callable[[Any], Any]  # and from that to the Python form.
    example: str
    help: str

    @property
    def field(self) -> str:
        """What an override replaces. Several options may share one."""
        return self.path.partition(".")[0]


def _length(name: str, path: str, example: str, help: str) -> Option:
    return Option(name, path, lambda value: length_us(name, value), length_or_none, example, help)


def _cron(value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise refused("cron", value, "Give text such as '0 2 * * *'.")
    return storable(value)


def _rate(value: object) -> pb.Rate:
    starts, per_us = parse_rate(value)
    return pb.Rate(count=starts, per_us=per_us)


def _arguments(value: Any) -> str:
    if not isinstance(value, str):
        return encode_arguments(value)
    if problem := arguments_problem(checked_text("arguments", value)):
        raise InvalidInput(problem, field="arguments")
    return encode_arguments(exact_json(value))


# fmt: off
_ROWS = (
    Option("description", "description", lambda text: storable(checked_text("description", text)),
           str, "TEXT", "What the job is for."),
    Option("handler", "handler", lambda name: checked_handler(getattr(name, "name", name)),
           str, "JOB", "Run the handler of this declared job, or this one of a bridged executor."),
    Option("script", "program.script", messages.write_script, messages.read_script,
           "FILE", "Run this script."),
    Option("command", "program.command", lambda line: checked_text("command", line), str,
           "LINE", "Run this in a shell."),
    Option("http", "program.http", messages.write_http, messages.read_http,
           "URL", "Send a request here."),

    Option("cron", "schedule.cron", _cron, str,
           "CRON", "Five fields (Unix), or six or seven (Quartz)."),
    _length("every", "schedule.every_us", "TIME", "Tick at this fixed rate."),
    _length("fixed_delay", "schedule.fixed_delay_us",
            "TIME", "Tick this long after the last run has ended."),
    Option("zone", "schedule.zone", zone_name, str,
           "ZONE", "The zone of the cron, the calendar and dates, such as Asia/Shanghai."),
    # These two arrive in microseconds, since reading them may take the zone.
    Option("start", "start_at_us", int, from_us, "WHEN", "No tick before this date or time."),
    Option("end", "end_at_us", int, from_us, "WHEN", "No tick after this date or time."),
    _length("jitter", "jitter_us", "TIME", "Start each tick's run up to this much later."),
    Option("misfire", "misfire", messages.write_misfire, messages.read_misfire,
           "POLICY", "For late ticks: once, skip or all. In full: 'all grace=5m cap=10'."),
    Option("calendar", "calendar", messages.write_calendar, messages.read_calendar,
           "NAME", "Skip the days off of a country or a calendar, or 'CN on_day_off=next'."),
    Option("after", "after", messages.write_after, messages.read_after,
           "JOBS", "Run when these have succeeded: 'a,b', or 'any_of=a,b'."),
    Option("arguments", "arguments_json", _arguments, json.loads,
           "JSON", "The arguments of ticks, triggers and runs made by after."),

    Option("retry", "retry", messages.write_retry, messages.read_retry,
           "PARTS", "Such as 'attempts=5', 'attempts=8 delay=1s' or 'delays=15s,1m'."),
    _length("timeout", "timeout_us", "TIME", "The longest that one attempt may take."),
    Option("overlap", "overlap", messages.write_overlap, messages.read_overlap,
           "POLICY", "allow, skip, queue or replace. In full: 'queue cap=5'."),
    Option("limit", "limit", lambda most: count("limit", most), int,
           "N", "The most attempts at once, in the whole cluster."),
    Option("rate", "rate", _rate, lambda rate: format_rate(rate.count, rate.per_us),
           "RATE", "The most starts in a stretch of time: 100/s, 10/min, 5/2h."),
    Option("route", "route", lambda word: ROUTES.number(ROUTES.checked(word)), ROUTES.word,
           "ROUTE", f"How an executor is chosen: {', '.join(ROUTES.choices)}."),
    Option("labels", "labels", lambda labels: pairs("labels", labels),
           lambda labels: dict(sorted(labels.items())),
           "NAME=VALUE", "Use only executors that have all of these labels."),
    Option("shards", "shards", messages.write_shards, lambda shards: shards.count or "broadcast",
           "N", "Split each run into this many, or 'broadcast' for one on each executor."),
)
# fmt: on

OPTIONS = {option.name: option for option in _ROWS}
