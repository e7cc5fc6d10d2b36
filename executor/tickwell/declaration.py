"""Makes a job of a function under `@app.job`, or says why it cannot."""

import json
from collections.abc import Callable
from typing import Any

from tickwell.checks import checked_name
from tickwell.errors import InvalidInput
from tickwell.handler import Handler, handler_of
from tickwell.job import Job, about_job
from tickwell.options.declaring import JobOptions, define, former_names
from tickwell.v1.types_pb2 import JobDefinition
from tickwell.values.text import quoted
lazy from tickwell.app import App
lazy from tickwell.outbox import Outbox


def declared_job(
    app: App, function: Callable[..., Any], options: JobOptions, outbox: Outbox | None, zone: str
) -> Job[..., Any]:
    name = _name_for(app, function, options.get("name"))
    try:
        handler = handler_of(function.handler.function if isinstance(function, Job) else function)
        definition = define(options, description=handler.description, app_zone=zone)
        _check_own_arguments(handler, definition)
        if outbox is not None and getattr(outbox, "app", None) is not app:
            raise InvalidInput(
                f"outbox is {quoted(outbox)}. Give an Outbox that was made for this app.",
                field="outbox",
            )
    except InvalidInput as error:
        raise about_job(name, error) from None
    for wrapper in app.wrappers:
        wrapper.check_fits(name, handler)
    isolate, was = bool(options.get("isolate")), tuple(former_names(options))
    return Job(app, name, handler, definition, isolate=isolate, was=was, outbox=outbox)


def _name_for(app: App, function: object, name: str | None) -> str:
    if not callable(function) or isinstance(function, type):
        raise InvalidInput(
            f"@app.job was given {quoted(function)}, which is not a function. "
            "Options go by name, as in @app.job(name='close_order').",
            field="handler",
        )
    if name is None:
        name = getattr(function, "__name__", "")
        if not name.isidentifier():
            raise InvalidInput(f"{quoted(function)} has no name. Give name=.", field="name")
    if checked_name("name", name) in app.jobs:
        raise InvalidInput(
            f"The app already has a job named {quoted(name)}, from "
            f"{app.jobs[name].__module__}. Rename one, or give it name=.",
            field="name",
        )
    return name


def _check_own_arguments(handler: Handler, definition: JobDefinition) -> None:
    """A run that a tick or a parent makes has only the arguments that the job declares."""
    arguments = json.loads(definition.arguments_json or "{}")
    scheduled = definition.HasField("schedule")
    missing = handler.required - arguments.keys()
    if missing and (scheduled or definition.HasField("after")):
        run, cause = ("a tick", "the schedule") if scheduled else ("a parent", "after=")
        raise InvalidInput(
            f"{run} has no arguments to give, but the handler needs {quoted(min(missing))}. "
            f"Give it a default, put it in arguments=, or drop {cause}.",
            field="handler",
        )
    handler.check_names(dict.fromkeys(missing) | arguments)
