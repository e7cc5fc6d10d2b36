"""`tickwell jobs search`."""

from typing import Any, get_args

import click

from tickwell.client import JobCondition, JobSummary
from tickwell_admin.cli import times
from tickwell_admin.cli.flags import app_flags, flag
from tickwell_admin.cli.output import note, print_json, print_table, wants_json
from tickwell_admin.cli.session import connect
from tickwell_admin.typed_lists import items_in

_TROUBLES = ("paused", "broken", "no_executor", "failing", "overdue")


@click.command()
@click.argument("words", metavar="[WORD]...", nargs=-1)
@flag(
    "--only",
    metavar="CONDITION,...",
    multiple=True,
    help=f"{', '.join(get_args(JobCondition.__value__))}.",
)
@app_flags
def search(words: tuple[str, ...], only: tuple[str, ...]) -> None:
    """Find jobs by words and conditions, and show how each is doing."""
    conditions: list[Any] = [word.replace("-", "_") for word in items_in(*only)]
    found = connect().search_jobs(" ".join(words), only=conditions)
    if wants_json():
        return print_json(found)
    return print_table(list(map(_job_row, found))) if found else note("No jobs match.")


def _job_row(job: JobSummary) -> dict[str, object]:
    troubles = (each.replace("_", " ") for each in _TROUBLES if each in job.conditions)
    return {
        "job": f"{job.app}/{job.name}",
        "state": ", ".join(troubles) or "ready",
        "succeeded": f"{job.recent.count('succeeded')} of {len(job.recent)}" if job.recent else "",
        "last ended": job.last_ended_at and times.distance(job.last_ended_at),
        "next tick": job.next_tick_at and times.distance(job.next_tick_at),
        "running": job.running,
        "due": str(job.due),
        "waiting": str(job.waiting),
    }
