"""Locks and changes unfinished runs."""

from typing import Any, NamedTuple

from sqlalchemy import Executable, Select, bindparam, select, update

from tickwell_scheduler.store import lanes
from tickwell_scheduler.store.sql import Sql
from tickwell_scheduler.store.statements import Statement
from tickwell_scheduler.store.tables import runs
from tickwell_scheduler.store.tx import Arrival, Tx

# In sizing a batch, this many bytes of text count for as much as a row.
BYTES_OF_A_ROW = 4096


class LiveRun(NamedTuple):
    """An unfinished run, without its arguments."""

    id: int
    job_id: int
    key: str | None
    priority: int
    origin: int
    claimed_at: int
    successor_id: int | None
    lane: int
    due_at: int
    ready_at: int
    expires_at: int | None
    expires_after: int | None
    attempt_id: int
    tries: int
    snoozes: int
    is_successor: int
    cancel_requested: int

    @property
    def running(self) -> bool:
        return self.lane < 0

    def waiting(self) -> LiveRun:
        """The same run, in its job's lane."""
        lane = lanes.lane_of(self.job_id, self.priority)
        return self._replace(lane=lane, is_successor=0)


_CHANGEABLE = LiveRun._fields[LiveRun._fields.index("claimed_at") :]
_live = select(*(runs.c[name] for name in LiveRun._fields))


def with_keys(sql: Sql) -> Select[Any]:
    return _live.with_hint(runs, "FORCE INDEX (tickwell_runs_by_key)", "mysql").where(
        runs.c.key.is_not(None), sql.among(runs.c.key, "keys"), runs.c.job_id == bindparam("job")
    )


_read_keys = Statement(with_keys)
_lock_keys = Statement(lambda sql: with_keys(sql).with_for_update(), LiveRun)
_lock_free_keys = Statement(lambda sql: with_keys(sql).with_for_update(skip_locked=True), LiveRun)
_lock_ids = Statement(
    lambda sql: (
        _live.with_hint(runs, lanes.BY_ID, "mysql")
        .where(sql.among(runs.c.id, "ids"))
        .order_by(runs.c.id)
        .with_for_update()
    ),
    LiveRun,
)
_expired = (
    _live.where(runs.c.expires_at <= bindparam("now"), lanes.IS_WAITING)
    .order_by(runs.c.expires_at)
    .limit(bindparam("limit"))
)
first_expired = _expired.with_only_columns(runs.c.id).limit(1).scalar_subquery()
_read_expired = Statement(lambda _: _expired)
_lock_expired = Statement(lambda _: _expired.with_for_update(skip_locked=True), LiveRun)
_lock_shards = Statement(
    lambda sql: (
        _live.where(runs.c.whole_id.is_not(None), sql.among(runs.c.whole_id, "ids"))
        .order_by(runs.c.id)
        .with_for_update()
    ),
    LiveRun,
)
_save = Statement(lambda sql: sql.update(runs, *_CHANGEABLE))
_note_errors = Statement(lambda sql: sql.update(runs, "error"))


@Statement
def _note_progress(sql: Sql) -> Executable:
    given, same_run = sql.matched(runs.c.id, runs.c.attempt_id, runs.c.progress)
    current = (same_run, runs.c.attempt_id == given.attempt_id)
    return update(runs).where(*current).values(progress=given.progress)


def save(tx: Tx, changed: list[LiveRun]) -> None:
    """Writes back runs that this transaction has locked."""
    _save.run(tx, rows=[(run.id, *run[-len(_CHANGEABLE) :]) for run in changed])
    tx.arrivals += [Arrival(run.lane, run.ready_at, run.id) for run in changed if run.lane > 0]


def note_errors(tx: Tx, errors: list[tuple[int, str]]) -> None:
    _note_errors.run(tx, rows=errors)


def note_progress(tx: Tx, progress: list[tuple[int, int, str]]) -> None:
    """Takes (run id, attempt id, what the attempt said)."""
    _note_progress.run(tx, rows=progress)


def lock(tx: Tx, ids: list[int]) -> dict[int, LiveRun]:
    return {run.id: run for run in _lock_ids.fetch(tx, ids=ids)}


def lock_keys(tx: Tx, job_id: int, keys: list[str]) -> list[LiveRun]:
    """It may miss a run made while it waited for a lock. An insert of that key then collides."""
    return _lock_keys.fetch(tx, job=job_id, keys=keys)


def lock_free_keys(tx: Tx, job_id: int, keys: list[str]) -> list[LiveRun]:
    """Passes over the runs that another transaction has locked."""
    return _lock_free_keys.fetch(tx, job=job_id, keys=keys)


def lock_all_keys(tx: Tx, job_id: int, keys: list[str]) -> list[LiveRun]:
    """Every run with the keys: at most one for each, and then their successors."""
    while True:
        locked = lock_keys(tx, job_id, keys)
        present = _read_keys.fetch(tx, job=job_id, keys=keys)
        if {run.id for run in locked} == {run.id for run in present}:
            return sorted(locked, key=lambda run: run.is_successor)


def lock_shards(tx: Tx, whole_ids: list[int]) -> list[LiveRun]:
    return _lock_shards.fetch(tx, ids=whole_ids)


def lock_waiting(tx: Tx, job_id: int, limit: int, *, due_by: int | None = None) -> list[LiveRun]:
    """A job's waiting runs; with `due_by`, only those due by then at the default priority."""
    waiting = _live.with_hint(runs, lanes.BY_LANE, "mysql").where(lanes.lanes_of(job_id))
    if due_by is not None:
        waiting = waiting.where(runs.c.lane == lanes.lane_of(job_id), runs.c.ready_at <= due_by)
    return [LiveRun(*row) for row in tx.execute(waiting.limit(limit).with_for_update())]


def any_unfinished(tx: Tx, job_id: int) -> bool:
    places = (lanes.lanes_of(job_id), (runs.c.lane <= 0) & (runs.c.job_id == job_id))
    return any(tx.execute(select(runs.c.id).where(place).limit(1)).first() for place in places)


def give_to(tx: Tx, waiting: list[LiveRun], job_id: int) -> None:
    moved = update(runs).where(runs.c.id.in_([run.id for run in waiting]))
    tx.execute(moved.values(job_id=job_id, tick_at=None))
    save(tx, [run._replace(job_id=job_id).waiting() for run in waiting])


def any_expired(tx: Tx, now: int) -> bool:
    return bool(_read_expired.fetch(tx, now=now, limit=1))


def lock_expired(tx: Tx, now: int, limit: int) -> list[LiveRun]:
    return _lock_expired.fetch(tx, now=now, limit=limit)


def running(tx: Tx) -> list[tuple[int, int, int, int]]:
    """The job, id, attempt and lane of every run that is running."""
    fields = select(runs.c.job_id, runs.c.id, runs.c.attempt_id, runs.c.lane)
    return [(a, b, c, d) for a, b, c, d in tx.execute(fields.where(runs.c.lane < 0))]


_on_executor = Statement(
    lambda _: (
        select(runs.c.id, runs.c.attempt_id)
        .where(runs.c.lane == bindparam("in_lane"))
        .limit(bindparam("limit"))
    )
)


def on_executor(tx: Tx, lane: int, limit: int = 2**31 - 1) -> list[tuple[int, int]]:
    """The ids of its runs and their attempts."""
    return [
        (run_id, attempt_id)
        for run_id, attempt_id in _on_executor.fetch(tx, in_lane=lane, limit=limit)
    ]
