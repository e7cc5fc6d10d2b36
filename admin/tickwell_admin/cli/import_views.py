"""Shows what an import is doing, and what it did."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import get_args

import click

from tickwell.options.words import LANGUAGES
from tickwell.v1 import types_pb2 as pb
from tickwell.values.durations import format_duration
from tickwell_admin.cli.output import DRY_RUN, counted, print_json, print_table, say, wants_json
from tickwell_admin.crontab.commands import command_in
from tickwell_admin.importing.batches import Progress
from tickwell_admin.importing.plan import Imported, Plan, PlannedJob
from tickwell_admin.importing.report import Kind, Outcome, Report
from tickwell_admin.inert_text import one_line

_MOST_JOBS = 50
_MOST_PLACES = 12
_OUTCOMES = get_args(Outcome)


@contextmanager
def progress_bar(jobs: int) -> Iterator[Progress]:
    hidden = not sys.stderr.isatty()
    with click.progressbar(
        length=jobs, label="Jobs", show_pos=True, file=sys.stderr, hidden=hidden
    ) as bar:
        yield bar.update


def print_report(
    plan: Plan, report: Report, *, dry_run: bool, start: bool, in_full: bool, **_: bool
) -> None:
    jobs = [job for job in plan.jobs if job in report.jobs]
    if wants_json():
        return print_json(_as_json(plan, jobs, report, dry_run))
    if jobs:
        short = in_full or len(jobs) <= _MOST_JOBS
        print_table([_row(job, report) for job in jobs] if short else _by_app(jobs, report))
        say()
    if report.users:
        print_table([{"new user": n, "sets a password at": at} for n, at in report.users.items()])
        say("" if dry_run else "Each link works once, for 7 days, and is not shown again.\n")
    for remark, places in report.gravest_first():
        colour = "red" if remark.kind is Kind.NOT_IMPORTED else "yellow"
        click.echo(f"{click.style(remark.kind.capitalize(), colour, bold=True)}: {remark.text}")
        _print_places(places, len(places) if in_full else _MOST_PLACES)
        say()
    say(_summary(report, dry_run, start))


def _row(job: PlannedJob, report: Report) -> dict[str, object]:
    schedule = job.definition.schedule
    period = schedule.every_us or schedule.fixed_delay_us
    return {
        "from": job.place,
        "job": f"{job.app}/{job.name}",
        "outcome": report.jobs[job],
        "when": schedule.cron
        or (period and f"every {format_duration(period)}")
        or (job.definition.after.jobs and f"after {', '.join(p.place for p in job.parents)}")
        or "",
        "zone": schedule.zone,
        "runs": _what_runs(job.definition),
    }


def _what_runs(definition: pb.JobDefinition) -> str:
    if language := definition.program.script.language:
        return f"{LANGUAGES.word(language)} script"
    text = definition.handler or command_in(definition.program.command)
    return text if len(text) <= 50 else f"{text[:47]}..."


def _by_app(jobs: Sequence[PlannedJob], report: Report) -> list[dict[str, object]]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for job in jobs:
        counts[job.app][report.jobs[job]] += 1
    return [
        {"app": app} | {outcome: of_app[outcome] or None for outcome in _OUTCOMES}
        for app, of_app in counts.items()
    ]


def _print_places(places: Sequence[tuple[str, str]], most: int) -> None:
    shown = [f"{place}: {detail}" if detail else place for place, detail in places[:most] if place]
    if len(places) > most:
        shown.append(f"and {len(places) - most:,} more, which --all lists")
    separator = "\n  " if any(detail for _, detail in places) else ", "
    if shown:
        say("  " + separator.join(map(one_line, shown)))


def _summary(report: Report, dry_run: bool, start: bool) -> str:
    counts = Counter(report.jobs.values())
    parts = [f"{counts[outcome]:,} {outcome}" for outcome in _OUTCOMES if outcome in counts]
    if lost := sum(
        len(at) for each, at in report.remarks.items() if each.kind is Kind.NOT_IMPORTED
    ):
        parts.append(f"{lost:,} not imported")
    summary = f"Jobs: {', '.join(parts) or 'none'}."
    if dry_run:
        return f"{summary} {DRY_RUN}"
    if counts["created"] and not start:
        return f"{summary} New jobs are paused: stop the source, then run `tickwell import resume`."
    return summary


def _as_json(plan: Plan, jobs: Sequence[PlannedJob], report: Report, dry_run: bool) -> object:
    return {
        "source": plan.source,
        "dry_run": dry_run,
        "jobs": [
            {"from": job.place, "app": job.app, "job": job.name, "outcome": report.jobs[job]}
            for job in jobs
        ],
        "users": [{"name": name, "link": link or None} for name, link in report.users.items()],
        "remarks": [
            {
                "kind": remark.kind.name.lower(),
                "text": remark.text,
                "about": [{"from": at, "detail": detail or None} for at, detail in places if at],
            }
            for remark, places in report.gravest_first()
        ],
    }


def print_switch(
    changed: Sequence[str], imported: Sequence[Imported], *, paused: bool, dry_run: bool
) -> None:
    left = [e for e in imported if not paused and e.mark.stopped and e.job.paused]
    held = sorted({each.job.app for each in imported if each.job.app_paused and not paused})
    if wants_json():
        names = [f"{each.job.app}/{each.job.name}" for each in left]
        return print_json(
            {"dry_run": dry_run, "changed": changed, "left_paused": names, "paused_apps": held}
        )
    verb = "pause" if paused else "resume"
    what = f"{len(changed):,} of {counted(len(imported), 'imported job')}"
    say(f"That would {verb} {what}. {DRY_RUN}" if dry_run else f"{verb.capitalize()}d {what}.")
    if left:
        say(f"Still paused, as the source was not running them: {counted(len(left), 'job')}.")
    if held:
        say(f"Paused as a whole, until `tickwell apps resume`: {', '.join(held)}.")
