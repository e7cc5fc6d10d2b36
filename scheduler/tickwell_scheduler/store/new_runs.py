"""Makes runs."""

from typing import NamedTuple

from tickwell_scheduler.rows import maker
from tickwell_scheduler.store.statements import Insertion
from tickwell_scheduler.store.tables import runs
from tickwell_scheduler.store.tx import Arrival, Tx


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
_insert = Insertion(runs, NewRun._fields)
_insert_ticks = Insertion(runs, TickRun._fields)


def insert(tx: Tx, new: list[NewRun]) -> None:
    _insert.run(tx, new)
    _arrive(tx, new)


def insert_ticks(tx: Tx, new: list[TickRun]) -> None:
    _insert_ticks.run(tx, new)
    _arrive(tx, new)


def _arrive(tx: Tx, new: list[NewRun] | list[TickRun]) -> None:
    waiting = sorted([run[:3] for run in new if run[0] > 0], reverse=True)
    first = {lane: (ready_at, run_id) for lane, ready_at, run_id in waiting}
    tx.arrivals += [Arrival(lane, *place) for lane, place in first.items()]
