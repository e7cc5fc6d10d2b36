"""Word for the leader that a run needs a look: a watched one has ended, or one is to be killed."""

from typing import NamedTuple

from sqlalchemy import bindparam, delete, select

from tickwell_scheduler.store.statements import Statement
from tickwell_scheduler.store.tables import notices, runs
from tickwell_scheduler.store.tx import Tx


class Notice(NamedTuple):
    id: int
    run_id: int
    state: int


_leave = Statement(lambda sql: sql.insert(notices, "run_id", "state"))
_ending = Statement(
    lambda sql: select(runs.c.id, runs.c.job_id, runs.c.watched).where(sql.among(runs.c.id, "ids"))
)
_read = Statement(
    lambda _: select(notices).order_by(notices.c.id).limit(bindparam("limit")), Notice
)
_delete = Statement(lambda sql: delete(notices).where(sql.among(notices.c.id, "ids")))


def leave(tx: Tx, states: dict[int, int]) -> None:
    """Takes each run's state by its id."""
    _leave.run(tx, rows=list(states.items()))
    tx.needs_look |= bool(states)


def leave_for_watched(tx: Tx, states: dict[int, int]) -> list[tuple[int, int]]:
    """Gives the job and the state of every one of the runs, watched or not."""
    rows = _ending.fetch(tx, ids=list(states))
    leave(tx, {run_id: states[run_id] for run_id, _, watched in rows if watched})
    return [(job_id, states[run_id]) for run_id, job_id, _ in rows]


def oldest(tx: Tx, limit: int) -> list[Notice]:
    return _read.fetch(tx, limit=limit)


def remove(tx: Tx, done: list[Notice]) -> None:
    _delete.run(tx, ids=[notice.id for notice in done])
