"""Shows what a change does to a job or a calendar."""

from collections.abc import Iterable, Iterator, Mapping

import click

from tickwell.client import CalendarChange, JobInfo
from tickwell.options.dates import date_ranges
from tickwell.options.forms import Plain, made
from tickwell.options.parts import Calendar, Script
from tickwell.options.table import OPTIONS
from tickwell_admin.cli.job_views import full_name, is_overridden, option_text
from tickwell_admin.inert_text import inert, one_line
from tickwell_admin.line_diff import signed_lines

_COLOURS = {"+": "green", "-": "red", "~": "yellow", "…": "cyan"}


def print_diff(heading: str, lines: Iterable[str]) -> None:
    click.secho(one_line(heading), fg=_COLOURS.get(heading[0]), bold=True)
    for line in lines:
        click.secho(f"    {inert(line)}", fg=_COLOURS.get(line[0]))


def print_job_change(before: JobInfo | None, after: JobInfo) -> bool:
    """Says whether there was anything to show."""
    lines = list(_job_lines(before, after))
    if lines or before is None:
        print_diff(f"{'~' if before else '+'} {full_name(after)}", lines)
    return bool(lines) or before is None


def print_calendar_change(app: str | None, change: CalendarChange) -> None:
    before, after = change.before or Calendar(), change.after
    lines = []
    if before.country != after.country:
        was = f"{before.country or 'none'} -> " if change.before else ""
        lines.append(f"country: {was}{after.country or 'none'}")
    for part in ("days_off", "working_days"):
        old, new = set(getattr(before, part)), set(getattr(after, part))
        for sign, days in (("-", old - new), ("+", new - old)):
            if days:
                lines.append(f"{sign} {part}: {', '.join(date_ranges(days))}")
    print_diff(f"{'~' if change.before else '+'} calendar {app}/{change.name}", lines)


def option_lines(before: Mapping[str, Plain], after: Mapping[str, Plain]) -> Iterator[str]:
    """From one set of overrides to another."""
    for name in OPTIONS:
        if name in before and name not in after:
            yield f"{name}: reset"
        elif name in after and (name not in before or _differ(before[name], after[name])):
            yield from _changed(name, before.get(name), after[name], is_new=name not in before)


def _job_lines(before: JobInfo | None, after: JobInfo) -> Iterator[str]:
    if before and before.name != after.name:
        yield f"name: {before.name} -> {after.name}"
    elif after.former_names != (before.former_names if before else ()):
        yield f"was: {', '.join(after.former_names) or 'none'}"
    if before and before.declared is None and after.declared is not None:
        yield "now declared"
    if after.paused != bool(before and before.paused):
        yield "paused" if after.paused else "resumed"
    for name in OPTIONS:
        yield from _option_lines(name, before, after)


def _option_lines(name: str, before: JobInfo | None, after: JobInfo) -> Iterator[str]:
    old, new = before and before.options.get(name), after.options.get(name)
    was_override, is_override = (
        bool(before and is_overridden(before, name)),
        is_overridden(after, name),
    )
    remark = "  (override)" if is_override else "  (as declared)" if was_override else ""
    if _differ(old, new):
        yield from _changed(name, old, new, is_new=before is None, remark=remark)
    elif new is not None and was_override != is_override:
        yield f"{name}: still {one_line(option_text(name, new))}{remark}"
    old, new = (((job and job.declared) or {}).get(name) for job in (before, after))
    if is_override and _differ(old, new):
        yield from _changed(name, old, new, before is None, "  (declared, under the override)")


def _changed(name: str, old: Plain, new: Plain, is_new: bool, remark: str = "") -> Iterator[str]:
    old_text, new_text = (one_line(option_text(name, value)) for value in (old, new))
    if old_text == new_text and not is_new:
        yield f"{name}: changed{remark}"
    else:
        yield f"{name}: {'' if is_new else f'{old_text} -> '}{new_text}{remark}"
    if name == "script" and new:
        yield from signed_lines(*(made(Script, each or "").source for each in (old, new)))


def _differ(old: Plain, new: Plain) -> bool:
    return repr(old) != repr(new)  # To Python, the arguments 1 and true are equal.
