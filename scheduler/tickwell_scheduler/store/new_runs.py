"""Makes runs."""

from typing import NamedTuple

from tickwell_scheduler.rows import maker
from tickwell_scheduler.store import lanes
from tickwell_scheduler.store.statements import Insertion
from tickwell_scheduler.store.tables import runs
from tickwell_scheduler.store.tx import Tx


class NewRun(NamedTuple):
    lane: int
    ready_at: int
    id: int
    job_id: int
    created_at: int
    due_at: int
    origin: int
    arguments: str = "{}"
    size: int = 2
    priority: int = 0
    key: str | None = None
    expires_at: int | None = None
    expires_after: int | None = None
    unique_for: int | None = None
    context: str | None = None
    retry_of: int | None = None
    is_successor: int = 0
    watched: int = 0
    whole_id: int | None = None


class TickRun(NamedTuple):
    """A tick's run, which may be claimed as it is made."""

    lane: int
    ready_at: int
    id: int
    job_id: int
    created_at: int
    due_at: int
    tick_at: int
    origin: int
    arguments: str
    size: int
    watched: int
    attempt_id: int | None
    executor: str | None
    tries: int
    claimed_at: int | None


new_run, tick_run = maker(NewRun), maker(TickRun)
_insertions = {kind: Insertion(runs, kind._fields) for kind in (NewRun, TickRun)}


def insert(tx: Tx, new: list[NewRun] | list[TickRun]) -> None:
    if new:
        _insertions[type(new[0])].run(tx, new)
        tx.arrivals += lanes.earliest([run[:3] for run in new if run[0] > 0])
