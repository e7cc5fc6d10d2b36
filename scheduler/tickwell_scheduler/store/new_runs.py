"""Makes runs."""

from typing import NamedTuple

from tickwell_scheduler.rows import Columns, columns_of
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


_insertion = Insertion(runs)


def insert(tx: Tx, new: list[NewRun]) -> None:
    if new:
        insert_columns(tx, columns_of(NewRun._fields, new))


def insert_columns(tx: Tx, new: Columns) -> None:
    """Takes the fields that every `NewRun` must have, and any other columns of the table."""
    if new["id"]:
        _insertion.run(tx, {"id": new["id"], **new})  # The first column is always sent in full.
        if max(new["lane"]) > 0:
            places = zip(new["lane"], new["ready_at"], new["id"], strict=True)
            tx.arrivals += [each for each in lanes.earliest(places) if each.lane > 0]
