"""Writes options into a job's definition, and reads them back."""

from collections.abc import Iterable, Mapping
from typing import Any

from tickwell.checks import refuse_unknown
from tickwell.errors import InvalidInput
from tickwell.options.dates import bound_text, bound_us, zone_name
from tickwell.options.forms import Plain, to_plain
from tickwell.options.table import OPTIONS
from tickwell.options.values import refused
from tickwell.options.words import ROUTES
from tickwell.v1.types_pb2 import JobDefinition
from tickwell.values.definitions import FIELDS, DefinitionError, check_definition
from tickwell.values.text import quoted

SCHEDULES = ("cron", "every", "fixed_delay")
PROGRAMS = ("script", "command", "http")
THINGS_TO_RUN = ("handler", *PROGRAMS)
_BOUNDS = ("start", "end")


def write_options(options: Mapping[str, Any], *, zone: str = "") -> JobDefinition:
    """None leaves an option out. `zone` serves where the options need one and name none."""
    refuse_unknown(options, OPTIONS, of="a job")
    given = {name: value for name, value in _spelt_out(options).items() if value is not None}
    _refuse_two(given, SCHEDULES, "two schedules")
    _refuse_two(given, THINGS_TO_RUN, "two things to run")
    zone = zone_name(given.get("zone")) or zone
    for bound in given.keys() & _BOUNDS:
        given[bound] = bound_us(bound, given[bound], zone)
    if not given.keys() & SCHEDULES:
        if "zone" in given:
            raise refused("zone", zone, "It has no effect without a cron. Add one, or drop it.")
    elif zone and given.keys() & {"cron", "calendar"}:
        given["zone"] = zone

    fields: dict[str, Any] = {}
    for name, value in given.items():
        option = OPTIONS[name]
        field, _, inner = option.path.partition(".")
        if inner:
            fields.setdefault(field, {})[inner] = option.write(value)
        else:
            fields[field] = option.write(value)
    return JobDefinition(**fields)


def read_options(definition: JobDefinition) -> dict[str, Any]:
    """The options that are set, in their Python forms."""
    stored = {field.name: value for field, value in definition.ListFields()}
    for outer in ("schedule", "program"):
        inner = getattr(definition, outer).ListFields()
        stored |= {f"{outer}.{field.name}": value for field, value in inner}
    return {
        name: option.read(stored[option.path])
        for name, option in OPTIONS.items()
        if option.path in stored
    }


def plain_options(definition: JobDefinition, fields: Iterable[str] = FIELDS) -> dict[str, Plain]:
    """The options that are kept in these fields, in their plain forms."""
    wanted = set(fields)
    zone = definition.schedule.zone if "schedule" in wanted else ""
    return {
        name: bound_text(name, value, zone) if name in _BOUNDS else to_plain(value)
        for name, value in read_options(definition).items()
        if OPTIONS[name].field in wanted
    }


def plain_overrides(
    values: JobDefinition, fields: Iterable[str], declared: Iterable[str] = ()
) -> dict[str, Plain]:
    """As `plain_options`, with None for an override that takes something away."""
    overrides = plain_options(values, fields := list(fields))
    emptied = set(fields) - set(fields_of(overrides))
    names = {OPTIONS[name].field: name for name in reversed([*declared, *OPTIONS])}
    return overrides | {names[field]: None for field in FIELDS if field in emptied}


def fields_of(options: Mapping[str, Any]) -> list[str]:
    """The fields of a definition that these options set, or with None take away."""
    refuse_unknown(options, OPTIONS, of="a job")
    return list(dict.fromkeys(OPTIONS[name].field for name in _spelt_out(options)))


def thing_to_run(options: Mapping[str, Any]) -> str | None:
    return next((name for name in THINGS_TO_RUN if options.get(name) is not None), None)


def fields_set(definition: JobDefinition) -> list[str]:
    return [field.name for field, _ in definition.ListFields()]


def checked(definition: JobDefinition) -> JobDefinition:
    """Refuses a whole definition that contradicts itself."""
    try:
        check_definition(definition)
    except DefinitionError as error:
        raise InvalidInput(str(error), field=error.field) from None
    if definition.HasField("calendar") and not definition.schedule.zone:
        raise InvalidInput(
            "zone is missing, and a calendar needs one to tell when a day begins. Give one such "
            "as 'Asia/Shanghai'.",
            field="zone",
        )
    return definition


def _spelt_out(options: Mapping[str, Any]) -> Mapping[str, Any]:
    """A broadcast is a route to XXL-JOB's users, and a way of sharding to the API."""
    if options.get("route") is None or ROUTES.checked(options["route"]) != "broadcast":
        return options
    if options.get("shards") not in (None, "broadcast"):
        raise refused("shards", options["shards"], "A broadcast has one for each executor.")
    return {**options, "route": None, "shards": "broadcast"}


def _refuse_two(given: Mapping[str, Any], rivals: Iterable[str], what: str) -> None:
    if len(names := [name for name in rivals if name in given]) > 1:
        first, second = (f"{name}={quoted(given[name])}" for name in names[:2])
        raise InvalidInput(f"{first} and {second} are {what}. Keep one.", field=names[1])
