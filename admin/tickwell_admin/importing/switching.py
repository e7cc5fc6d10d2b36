"""Resumes the imported jobs for the cut-over, and pauses them for the way back."""

from collections.abc import Sequence
from itertools import groupby

from tickwell.client import Client
from tickwell.errors import NotFound
from tickwell.v1 import scheduler_pb2 as api
from tickwell.values.text import quoted
from tickwell_admin.importing.batches import Progress, send
from tickwell_admin.importing.plan import Imported
from tickwell_admin.importing.present import imported_among, jobs_of


def imported_from(client: Client, source: str | None) -> list[Imported]:
    """`source` is a kind, such as "crontab", or one source, such as "crontab:web1"."""
    imported = imported_among(client, jobs_of(client, client.app or ""))
    chosen = [
        each
        for each in imported
        if source in (None, each.mark.source, each.mark.source.partition(":")[0])
    ]
    if not imported:
        raise NotFound(f"No job{f' of the app {client.app}' if client.app else ''} was imported.")
    if not chosen:
        sources = ", ".join(sorted({each.mark.source for each in imported}))
        raise NotFound(f"No job was imported from {quoted(source)}. The sources are {sources}.")
    return chosen


def set_paused(
    client: Client, jobs: Sequence[Imported], paused: bool, *, dry_run: bool, progress: Progress
) -> list[str]:
    """Gives the full names of the jobs that this changes."""
    changed = []
    for app, of_app in groupby(jobs, lambda each: each.job.app):
        edits = (
            api.JobEdit(job=each.job.name, mode=api.EDIT_MODE_UPDATE, paused=paused)
            for each in of_app
        )
        for sent in send(client, app, edits, dry_run=dry_run):
            if sent.refusal and not isinstance(sent.refusal, NotFound):  # Or deleted meanwhile.
                raise sent.refusal
            changed += [f"{app}/{sent.job}"] * sent.changed
            progress(1)
    return changed
