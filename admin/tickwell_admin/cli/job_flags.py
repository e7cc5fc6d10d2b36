"""A flag for each option of a job, made from the SDK's table."""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from tickwell.client import JobInfo
from tickwell.options.parts import Http, Script
from tickwell.options.table import OPTIONS, Option
from tickwell.options.words import LANGUAGES
from tickwell.values.text import quoted
from tickwell.values.urls import same_origin
from tickwell.values.variables import variable_for
from tickwell_admin.cli import times
from tickwell_admin.cli.flags import Decorator, dry_run_flag, flag, request_id_flag, together
from tickwell_admin.cli.output import note
from tickwell_admin.cli.user_files import read_text, script_from

_job_flag = partial(flag, of="job")

# Parts that hold free text have flags of their own.
_PART_FLAGS = {
    "script": [
        _job_flag(
            "--language",
            metavar="NAME",
            help=f"The script's, if its name does not say: {', '.join(LANGUAGES.choices)}.",
        )
    ],
    "http": [
        _job_flag("--method", metavar="METHOD", help="The request's.  [default: POST]"),
        _job_flag(
            "--header", "-H", metavar="'NAME: VALUE'", multiple=True, help="One of its headers."
        ),
        _job_flag("--body", metavar="TEXT", help="Its body.  [default: the run's arguments]"),
    ],
}


def _flag_for(option: Option) -> Decorator:
    own = _job_flag(
        f"--{option.name.replace('_', '-')}",
        *(["--label"] if option.name == "labels" else []),  # As an executor has it.
        metavar=option.example,
        help=option.help,
        multiple=option.name in ("labels", "after"),
        callback=times.bound if option.name in ("start", "end") else None,
    )
    return together(own, *_PART_FLAGS.get(option.name, ()))


job_argument = click.argument("job", metavar="[APP/]JOB")
option_flags = together(*map(_flag_for, OPTIONS.values()))
change_flags = together(
    flag("--note", "-m", default="", metavar="TEXT", help="Why; kept with the new version."),
    dry_run_flag,
    request_id_flag,
)


def take_options(flags: dict[str, Any], current: JobInfo | None = None) -> dict[str, Any]:
    """Takes the job's options out of `flags`. A program keeps the parts that are not given."""
    given = {name: flags.pop(name) for name in OPTIONS}
    options = {
        name: ",".join(value) if isinstance(value, tuple) else value
        for name, value in given.items()
        if value not in (None, ())
    }
    for name in options:
        if click.get_current_context().get_parameter_source(name) is ParameterSource.ENVIRONMENT:
            note(f"Taking {name} from {variable_for(f'job-{name}')}.")
    programs = {
        "script": _script(
            given["script"], flags.pop("language"), current.script if current else None
        ),
        "http": _http(given["http"], flags, current.http if current else None),
    }
    return options | {name: program for name, program in programs.items() if program}


def option_names(words: tuple[str, ...]) -> list[str]:
    return [name.lower().replace("-", "_") for word in words for name in word.split(",")]


def _script(path: str | None, language: str | None, current: Script | None) -> Script | None:
    if path is not None:
        return script_from(
            read_text(path), Path(path), language, current.language if current else None
        )
    if language is None:
        return None
    if current is None:
        raise click.UsageError("--language is a script's. Give --script too.")
    return Script(current.source, language)


def _http(url: str | None, flags: dict[str, Any], current: Http | None) -> Http | None:
    headers = flags.pop("header")
    parts = {"url": url, "method": flags.pop("method"), "body": flags.pop("body")}
    given = {name: part for name, part in parts.items() if part is not None}
    if not (given or headers):
        return None
    if url is None and current is None:
        raise click.UsageError("--method, --header and --body are a request's. Give --http too.")
    call = Http(**(asdict(current) if current else {}) | given)
    if current and not same_origin(current.url, call.url):
        repeated = {header.partition(":")[0].strip().lower() for header in headers}
        if kept := [name for name in current.headers if name.lower() not in repeated]:
            raise click.UsageError(
                f"--http names another server, which would be sent the header {kept[0]}. "
                f"Give it again, or drop it with --header '{kept[0]}:'."
            )
    for header in headers:
        name, colon, value = map(str.strip, header.partition(":"))
        if not colon:
            shown = quoted(header.replace("=", " ").partition(" ")[0])  # The rest may be a secret.
            raise click.UsageError(f"The header {shown} has no colon. Write 'Name: value'.")
        call.headers = {k: v for k, v in call.headers.items() if k.lower() != name.lower()}
        call.headers |= {name: value} if value else {}
    return call
