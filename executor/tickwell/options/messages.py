"""Turns the options that the API carries as messages into those messages, and back."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from typing import Any

from tickwell.checks import checked_choice, checked_duration, refuse_unknown
from tickwell.errors import InvalidInput
from tickwell.options.forms import made, named_parts
from tickwell.options.parts import AnyOf, Calendar, Http, Misfire, Overlap, Script, job_names
from tickwell.options.values import count, length_or_none, length_us, listed, refused
from tickwell.options.words import LANGUAGES, MISFIRES, MOVES, OVERLAPS
from tickwell.retry import Retry
from tickwell.v1 import types_pb2 as pb
from tickwell.values.durations import format_duration


def write_misfire(value: object) -> pb.Misfire:
    given = made(Misfire, value)
    grace_us = length_us("grace", given.grace) if given.grace else 0
    return pb.Misfire(policy=MISFIRES.number(given.policy), grace_us=grace_us, cap=given.cap or 0)


def read_misfire(message: pb.Misfire) -> Misfire:
    grace = length_or_none(message.grace_us)
    return Misfire(MISFIRES.word(message.policy), grace=grace, cap=message.cap or None)


def write_overlap(value: object) -> pb.Overlap:
    given = made(Overlap, value)
    return pb.Overlap(policy=OVERLAPS.number(given.policy), cap=given.cap or 0)


def read_overlap(message: pb.Overlap) -> Overlap:
    return Overlap(OVERLAPS.word(message.policy), cap=message.cap or None)


def write_calendar(value: object) -> pb.Calendar:
    given = made(Calendar, value)
    days = None if given.name else _days_of(given)
    return pb.Calendar(name=given.name or "", days=days, on_day_off=MOVES.number(given.on_day_off))


def read_calendar(message: pb.Calendar) -> Calendar:
    calendar = Calendar(message.name) if message.name else read_days(message.days)
    calendar.on_day_off = MOVES.word(message.on_day_off)
    return calendar


def write_days(value: object) -> pb.Days:
    """For a named calendar."""
    given = made(Calendar, value)
    if given.on_day_off:
        raise refused("on_day_off", given.on_day_off, "Give it on each job, beside the name.")
    return _days_of(given)


def read_days(days: pb.Days) -> Calendar:
    return Calendar(
        country=days.country or None,
        days_off=map(date.fromisoformat, days.days_off),
        working_days=map(date.fromisoformat, days.working_days),
    )


def _days_of(given: Calendar) -> pb.Days:
    if not (given.name or given.country or given.days_off):
        message = "calendar has no day off. Give a country, such as CN, or days_off."
        raise InvalidInput(message, field="calendar")
    return pb.Days(
        country=given.country or given.name or "",
        days_off=map(date.isoformat, given.days_off),
        working_days=map(date.isoformat, given.working_days),
    )


def write_shards(value: object) -> pb.Sharding:
    if isinstance(value, str) and value.strip()[:1].isalpha():
        return pb.Sharding(broadcast=checked_choice("shards", value, {"broadcast": True}))
    return pb.Sharding(count=count("shards", value))


def write_after(value: object) -> pb.After:
    if isinstance(value, AnyOf):
        return pb.After(jobs=value.any_of, any=True)
    parts = named_parts("after", value, "all_of")
    refuse_unknown(parts, ("all_of", "any_of"), of="after")
    if len(parts) != 1 or any(isinstance(job, AnyOf) for job in listed(value)):
        raise refused("after", value, "A job comes after all of some jobs, or any. Give one list.")
    return pb.After(jobs=job_names("after", *parts.values()), any="any_of" in parts)


def read_after(message: pb.After) -> AnyOf | tuple[str, ...]:
    return AnyOf(message.jobs) if message.any else tuple(message.jobs)


def write_script(value: object) -> pb.Script:
    given = made(Script, value)
    return pb.Script(source=given.source, language=LANGUAGES.number(given.language))


def read_script(message: pb.Script) -> Script:
    return Script(message.source, LANGUAGES.word(message.language))


def write_http(value: object) -> pb.HttpCall:
    call = made(Http, value)
    return pb.HttpCall(url=call.url, method=call.method or "", headers=call.headers, body=call.body)


def read_http(message: pb.HttpCall) -> Http:
    body = message.body if message.HasField("body") else None
    return Http(message.url, method=message.method or None, headers=message.headers, body=body)


def write_retry(value: object) -> pb.RetryPolicy:
    if isinstance(value, Retry):
        return value.policy
    # A bare number is refused: some schedulers count the first try, and some do not.
    if not (isinstance(value, Mapping) or "=" in str(value)):
        fix = "Name its parts, such as Retry(attempts=5) or as text attempts=5; 1 never retries."
        raise refused("retry", value, fix)
    parts = named_parts("retry", value, "attempts")
    if "attempts" in parts:
        parts["attempts"] = count("attempts", parts["attempts"])
    for name in ("factor", "jitter"):
        if isinstance(parts.get(name), str):
            with suppress(ValueError):  # `Retry` says what is wrong with it.
                parts[name] = float(parts[name])
    if "delays" not in parts:
        return Retry(**parts).policy
    parts["delays"] = listed(parts["delays"])
    if not {"factor", "max_delay"} <= parts.keys():
        return Retry(**parts).policy
    # The API's own form, in which other SDKs may list waits that go on to grow.
    factor, max_delay, delays = parts.pop("factor"), parts.pop("max_delay"), parts.pop("delays")
    policy = Retry(delays=delays or [0], **parts).policy
    del policy.delays_us[len(delays) :]
    policy.factor = factor and Retry(factor=factor).policy.factor
    policy.max_delay_us = checked_duration("max_delay", max_delay)
    return policy


def read_retry(message: pb.RetryPolicy) -> dict[str, Any]:
    """The fewest parts that give this policy."""
    delays = list(map(format_duration, message.delays_us))
    every_part = {
        "attempts": message.attempts,
        "delays": delays,
        "factor": message.factor,
        "max_delay": format_duration(message.max_delay_us),
        "jitter": message.jitter,
    }
    growing = {name: part for name, part in every_part.items() if name != "delays"}
    exact = {"attempts": message.attempts, "delays": delays, "jitter": message.jitter}
    for parts in (exact, growing, {**growing, "delay": next(iter(delays), None)}):
        if _gives(parts, message):
            for name in ("jitter", "max_delay", "factor"):
                if _gives(fewer := {k: v for k, v in parts.items() if k != name}, message):
                    parts = fewer
            return parts
    return every_part


def _gives(parts: dict[str, Any], policy: pb.RetryPolicy) -> bool:
    try:
        return Retry(**parts).policy == policy
    except InvalidInput:
        return False
