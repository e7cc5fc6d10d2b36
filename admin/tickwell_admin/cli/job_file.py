"""Reads a job file: for each app, its named calendars and its jobs. `job_export` writes one."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tickwell.checks import checked_choice, checked_name, checked_text, refuse_unknown
from tickwell.client import JobSpec
from tickwell.errors import InvalidInput, TickwellError
from tickwell.options.forms import made
from tickwell.options.parts import Calendar, Script, job_names
from tickwell.options.table import OPTIONS
from tickwell.values.text import quoted
from tickwell_admin.cli.user_files import read_text, script_from
from tickwell_admin.cli.yaml_text import BadLine, Lines, as_json, load_all, look_alike_hint

_JOB_KEYS = (*OPTIONS, "language", "script_file", "declared", "paused")
_YES_OR_NO = {"true": True, "false": False, "yes": True, "no": False, "on": True, "off": False}


@dataclass
class AppSpec:
    app: str | None
    jobs: list[JobSpec] = field(default_factory=list)
    calendars: dict[str, Calendar] = field(default_factory=dict)
    sources: list[Lines] = field(default_factory=list)  # Where each job was written.
    calendar_lines: dict[str, int] = field(default_factory=dict)

    def line_of(self, error: TickwellError) -> int | None:
        """Where the job or the calendar that `apply_jobs` refused was written."""
        for name, line in self.calendar_lines.items():
            if str(error).startswith(f"Calendar {quoted(name)}:"):
                return line
        if error.item is None or not self.sources:
            return None
        source, option = self.sources[error.item], error.field
        places = (source, source.get("declared") or Lines(0))
        lines = [place.lines[option] for place in places if option and option in place.lines]
        return lines[0] if len(lines) == 1 else source.line


def read_job_file(path: str) -> list[AppSpec]:
    text = read_text(path)
    try:
        documents = [each for each in load_all(text) if each is not None]
        if len(documents) == 1 and isinstance(documents[0], list):  # JSON's way to hold several.
            documents = documents[0]
        if not documents:
            raise BadLine(1, "the file is empty. `tickwell jobs export` writes an example.")
        apps = [_app(each, Path(path).parent) for each in documents]
    except BadLine as error:
        raise InvalidInput(f"{path}, {error}{look_alike_hint(text)}") from None
    if len({each.app for each in apps}) < len(apps):
        raise InvalidInput(f"{path} has two documents for one app. Join them.")
    return apps


def _app(document: object, folder: Path) -> AppSpec:
    top = _settings(document, 1, "the file")
    with _about("", top):
        # As in a Compose file, an `x-` key is a place to keep anchors.
        keys = [key for key in top if not key.startswith("x_")]
        refuse_unknown(keys, ("app", "calendars", "jobs"), of="a job file")
        spec = AppSpec(None if top.get("app") is None else checked_name("app", top["app"]))
    for name, value, line in _named(top, "calendars"):
        parts = _settings(value, line, f"calendar {quoted(name)}")
        with _about(f"Calendar {quoted(name)}: ", parts):
            spec.calendars[name] = made(Calendar, parts)
        spec.calendar_lines[name] = line
    for name, value, line in _named(top, "jobs"):
        spec.sources.append(_settings(value, line, f"job {quoted(name)}"))
        spec.jobs.append(_job(name, spec.sources[-1], folder))
    return spec


def _job(name: str, source: Lines, folder: Path) -> JobSpec:
    about, declared = f"Job {quoted(name)}: ", None
    was: tuple[str, ...] = ()
    if source.get("declared") is not None:
        code = source["declared"] = _settings(
            source["declared"], source.lines["declared"], "declared"
        )
        with _about(about, code):
            refuse_unknown(code, (*OPTIONS, "was"), of="a declaration")
            declared, was = _options(code), job_names("was", code.get("was") or ())
    with _about(about, source):
        refuse_unknown(source, _JOB_KEYS, of="a job")
        paused = source.get("paused") and checked_choice("paused", source["paused"], _YES_OR_NO)
        overrides = _options(source) | _script(source, folder)
    undeclared = "declared" in source and declared is None
    return JobSpec(
        name, overrides, declared=declared, was=was, paused=paused, accept_undeclared=undeclared
    )


def _options(source: Lines) -> dict[str, Any]:
    if blank := min(source.blank, key=source.lines.__getitem__, default=None):
        raise InvalidInput(f"{blank} is blank. Give a value, or write null for none.", field=blank)
    given = {name: value for name, value in source.items() if name in OPTIONS}
    return given | {name: as_json(given[name]) for name in given.keys() & {"arguments"}}


def _script(source: Lines, folder: Path) -> dict[str, Script]:
    text, file, language = map(source.get, ("script", "script_file", "language"))
    if file is not None:
        if text is not None:
            raise InvalidInput("script and script_file are two scripts. Keep one.", field="script")
        path = folder / checked_text("script_file", file)
        return {"script": script_from(read_text(str(path)), path, language)}
    if language is not None and text is None:
        raise InvalidInput("language has no effect without a script.", field="language")
    return {} if language is None else {"script": Script(checked_text("script", text), language)}


def _named(top: Lines, section: str) -> Iterator[tuple[str, Any, int]]:
    """A section is a mapping by name, or a list whose items each have one."""
    entries = top.get(section) or []
    if not isinstance(entries, Lines):
        items, entries = entries, Lines(top.lines.get(section, 1))
        for item in items:
            if not (isinstance(item, Lines) and isinstance(item.get("name"), str)):
                line = item.line if isinstance(item, Lines) else entries.line
                raise BadLine(
                    line, f"each of the {section} needs a name, and its options under it."
                )
            entries.add(item.pop("name"), item, item.line)
    return ((str(name), value, entries.lines[name]) for name, value in entries.items())


def _settings(value: object, line: int, what: str) -> Lines:
    """A mapping of option names, however their case and hyphens were typed."""
    if not isinstance(value, Lines):
        shown = "empty" if value is None else quoted(value)
        raise BadLine(line, f"{what} is {shown}. Indent its `option: value` lines under it.")
    settings = Lines(line)
    for key, item in value.items():
        name = key.strip().lower().replace("-", "_").replace(" ", "_")
        settings.add(name, item, value.lines[key], blank=key in value.blank)
    return settings


@contextmanager
def _about(lead: str, source: Lines) -> Iterator[None]:
    try:
        yield
    except InvalidInput as error:
        raise BadLine(source.lines.get(error.field or "", source.line), f"{lead}{error}") from None
