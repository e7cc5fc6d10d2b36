"""Word for the leader that a run needs a look: a watched one has ended, or one is to be killed."""

from sqlalchemy import bindparam, delete, select

from tickwell_scheduler.store.statements import Statement
from tickwell_scheduler.store.tables import notices, runs
from tickwell_scheduler.store.tx import Tx

_leave = Statement(lambda sql: sql.insert(notices, "run_id", "is_kill"))
_watched = Statement(
    lambda sql: select(runs.c.id).where(sql.among(runs.c.id, "ids"), runs.c.watched == 1)
)
_read = select(notices).order_by(notices.c.id).limit(bindparam("limit"))
_delete = Statement(lambda sql: delete(notices).where(sql.among(notices.c.id, "ids")))


def leave(tx: Tx, run_ids: list[int], *, kill: bool = False) -> None:
    _leave.run(tx, rows=[(run_id, int(kill)) for run_id in run_ids])
    tx.needs_look |= bool(run_ids)


def leave_for_watched(tx: Tx, run_ids: list[int]) -> None:
    leave(tx, [row.id for row in _watched.fetch(tx, ids=run_ids)])


def collect(tx: Tx, limit: int) -> list[tuple[int, int]]:
    """Takes notices out of SQL, and gives each as its run's id and whether it is a kill."""
    rows = tx.execute(_read, limit=limit).all()
    _delete.run(tx, ids=[row.id for row in rows])
    tx.needs_look |= len(rows) == limit
    return [(row.run_id, row.is_kill) for row in rows]
