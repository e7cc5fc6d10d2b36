"""Renames, merges and deletes jobs. The caller holds the cluster's row.

A job that is deleted or merged is retired: its row stays, for its history, under a name that no
call can give. Its waiting runs go to its heir, or are cancelled. The leader sweeps up any that
come later, from a retry or from a submission that was under way.
"""

from collections.abc import Callable, Mapping, Sequence

from tickwell_scheduler.runs.cancellation import end_as_cancelled
from tickwell_scheduler.store import jobs, runs
from tickwell_scheduler.store.jobs import JobRow
from tickwell_scheduler.store.tx import Tx

SWEEP = 1000
NOBODY = 0

_Was = Mapping[str, Sequence[str]]  # Former names, by the name of each job being declared.
_Permit = Callable[[JobRow], bool]


def _always(_: JobRow) -> bool:
    return True


def retire(tx: Tx, job: JobRow, heir_id: int, now: int) -> None:
    retired = job._replace(
        name=jobs.retired_name(job),
        former_names=None,
        mentions=None,
        heir_id=heir_id,
        next_tick_at=None,
        awaited_run_id=None,
        problem=None,
    )
    jobs.save_with_aliases(tx, retired)
    sweep(tx, job.id, heir_id, now)


def sweep(tx: Tx, job_id: int, heir_id: int, now: int) -> bool:
    """Deals with a batch of a retired job's waiting runs. Says whether that was all of them."""
    waiting = runs.lock_waiting(tx, job_id, SWEEP)
    if heir_id == NOBODY:
        end_as_cancelled(tx, waiting, "Its job was deleted.", now)
    else:
        keys = [run.key for run in waiting if run.key is not None]
        taken = {run.key for run in runs.lock_keys(tx, heir_id, keys)}
        why = "Its job was merged into another, which has a run with the same key."
        end_as_cancelled(tx, [run for run in waiting if run.key in taken], why, now)
        runs.give_to(tx, [run for run in waiting if run.key not in taken], heir_id)
    return len(waiting) < SWEEP


def free_dropped_names(tx: Tx, app: str, was: _Was, may_change: _Permit = _always) -> None:
    """Frees the former names that their jobs' declarations no longer have."""
    for job in jobs.with_aliases(tx, app):
        if job.name in was and may_change(job):
            kept = [alias for alias in job.aliases if alias in was[job.name]]
            if kept != job.aliases:
                jobs.save_with_aliases(tx, job._replace(former_names=" ".join(kept) or None))


def to_rename(tx: Tx, app: str, was: _Was) -> list[str]:
    """The jobs that do not yet answer to all their former names."""
    aliases = {job.name: set(job.aliases) for job in jobs.with_aliases(tx, app)}
    return [name for name, former in was.items() if set(former) - aliases.get(name, set())]


def rename(tx: Tx, app: str, was: _Was, now: int, may_change: _Permit = _always) -> None:
    for name, former in was.items():
        _take_over(tx, app, name, list(former), now, may_change)


def _take_over(
    tx: Tx, app: str, name: str, former: list[str], now: int, may_change: _Permit
) -> None:
    names = [name, *former]
    if not (found := jobs.by_name(tx, app, names)):
        jobs.create_missing(tx, app, [name], now)
        found = jobs.by_name(tx, app, [name])
    # The one with settings is kept: a placeholder is there only because a submitter came first.
    in_order = dict.fromkeys(found[each] for each in names if each in found)
    keeper, *others = sorted(in_order, key=lambda job: job.is_placeholder)
    if not all(map(may_change, in_order)):
        return
    for other in others:
        retire(tx, other, keeper.id, now)
    aliases = sorted({*former, keeper.name} - {name})
    renamed = keeper._replace(name=name, former_names=" ".join(aliases))
    if renamed != keeper:
        jobs.save_with_aliases(tx, renamed)
