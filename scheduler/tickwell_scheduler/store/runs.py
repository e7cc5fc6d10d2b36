"""Makes, locks and changes unfinished runs."""

from typing import Any, NamedTuple

from sqlalchemy import Executable, Select, bindparam, delete, select, update

from tickwell_scheduler.store import lanes
from tickwell_scheduler.store.statements import Sql, Statement
from tickwell_scheduler.store.tables import history, runs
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
    retry_of: int | None = None
    tick_at: int | None = None
    is_successor: int = 0


class LiveRun(NamedTuple):
    """An unfinished run, without its arguments."""

    id: int
    job_id: int
    key: str | None
    priority: int
    claimed_at: int | None
    successor_id: int | None
    lane: int
    due_at: int
    ready_at: int
    expires_at: int | None
    expires_after: int | None
    attempt_id: int | None
    executor: str | None
    tries: int
    snoozes: int
    is_successor: int
    cancel_requested: int

    @property
    def running(self) -> bool:
        return self.executor is not None

    def waiting(self) -> "LiveRun":
        """The same run, in its job's lane."""
        lane = lanes.lane_of(self.job_id, self.priority)
        return self._replace(lane=lane, executor=None, is_successor=0)


_CHANGEABLE = LiveRun._fields[LiveRun._fields.index("claimed_at") :]
_live = select(*(runs.c[name] for name in LiveRun._fields))


def _with_keys(sql: Sql) -> Select[Any]:
    return _live.with_hint(runs, "FORCE INDEX (tickwell_runs_by_key)", "mysql").where(
        runs.c.key.is_not(None), sql.among(runs.c.key, "keys"), runs.c.job_id == bindparam("job")
    )


_insert = Statement(lambda sql: sql.insert(runs, *NewRun._fields))
_read_keys = Statement(_with_keys)
_lock_keys = Statement(lambda sql: _with_keys(sql).with_for_update())
_lock_ids = Statement(
    lambda sql: (
        _live.with_hint(runs, lanes.BY_ID, "mysql")
        .where(sql.among(runs.c.id, "ids"))
        .order_by(runs.c.id)
        .with_for_update()
    )
)
_expired = (
    _live.where(runs.c.expires_at <= bindparam("now"), runs.c.executor.is_(None))
    .order_by(runs.c.expires_at)
    .limit(bindparam("limit"))
)
_lock_expired = _expired.with_for_update(skip_locked=True)
_delete = Statement(lambda sql: delete(runs).where(sql.among(runs.c.id, "ids")))


@Statement
def _save(sql: Sql) -> Executable:
    given = sql.rows(runs.c.id, *(runs.c[name] for name in _CHANGEABLE))
    changes = {name: given.c[name] for name in _CHANGEABLE}
    return update(runs).where(sql.joins(runs.c.id, given.c.id)).values(changes)


@Statement
def _note_errors(sql: Sql) -> Executable:
    given = sql.rows(runs.c.id, runs.c.error)
    return update(runs).where(sql.joins(runs.c.id, given.c.id)).values(error=given.c.error)


def insert(tx: Tx, new: list[NewRun]) -> None:
    _insert.run(tx, rows=new)
    first = {run.lane: run for run in sorted(new, reverse=True) if not run.is_successor}
    tx.arrivals += [Arrival(run.lane, run.ready_at, run.id) for run in first.values()]


def save(tx: Tx, changed: list[LiveRun]) -> None:
    """Writes back runs that this transaction has locked."""
    _save.run(tx, rows=[(run.id, *run[-len(_CHANGEABLE) :]) for run in changed])
    tx.arrivals += [Arrival(run.lane, run.ready_at, run.id) for run in changed if run.lane > 0]


def note_errors(tx: Tx, errors: list[tuple[int, str]]) -> None:
    _note_errors.run(tx, rows=errors)


def lock(tx: Tx, ids: list[int]) -> dict[int, LiveRun]:
    return {row.id: LiveRun(*row) for row in _lock_ids.fetch(tx, ids=ids)}


def lock_keys(tx: Tx, job_id: int, keys: list[str]) -> list[LiveRun]:
    """It may miss a run made while it waited for a lock. An insert of that key then collides."""
    return [LiveRun(*row) for row in _lock_keys.fetch(tx, job=job_id, keys=keys)]


def lock_key(tx: Tx, job_id: int, key: str) -> list[LiveRun]:
    """Every run with the key: at most one, and its successor."""
    while True:
        locked = lock_keys(tx, job_id, [key])
        present = _read_keys.fetch(tx, job=job_id, keys=[key])
        if {run.id for run in locked} == {run.id for run in present}:
            return sorted(locked, key=lambda run: run.is_successor)


def any_expired(tx: Tx, now: int) -> bool:
    return tx.execute(_expired, now=now, limit=1).first() is not None


def lock_expired(tx: Tx, now: int, limit: int) -> list[LiveRun]:
    return [LiveRun(*row) for row in tx.execute(_lock_expired, now=now, limit=limit)]


def on_executor(tx: Tx, executor_id: int) -> list[tuple[int, int]]:
    """The ids of its runs and their attempts."""
    held = select(runs.c.id, runs.c.attempt_id)
    rows = tx.execute(held.where(runs.c.lane == lanes.executor_lane(executor_id)))
    return [(run_id, attempt_id) for run_id, attempt_id in rows]


@Statement
def _lock_early_ticks(sql: Sql) -> Executable:
    return (
        select(runs.c.id, runs.c.job_id, runs.c.tick_at)
        .where(runs.c.tick_at > bindparam("now"), sql.among(runs.c.job_id, "jobs"))
        .where(runs.c.attempt_id.is_(None))
        .with_for_update()
    )


def withdraw_early_ticks(tx: Tx, job_ids: list[int], now: int) -> dict[int, int]:
    """Deletes runs made ahead for ticks that have not come. Gives each job's earliest such tick."""
    early = _lock_early_ticks.fetch(tx, jobs=job_ids, now=now)
    _delete.run(tx, ids=[row.id for row in early])
    return {row.job_id: row.tick_at for row in sorted(early, key=lambda row: -row.tick_at)}


def ticks_with_runs(tx: Tx, ticks: set[tuple[int, int]]) -> set[tuple[int, int]]:
    """Those of the (job id, tick) pairs that have had their run."""
    found: set[tuple[int, int]] = set()
    if ticks:
        job_ids, times = (set(values) for values in zip(*ticks, strict=True))
        for table in (runs, history):  # In this order, so that a run that is ending is not missed.
            pairs = select(table.c.job_id, table.c.tick_at).where(
                table.c.tick_at.between(min(times), max(times)), table.c.job_id.in_(job_ids)
            )
            found.update((job_id, tick) for job_id, tick in tx.execute(pairs))
    return found & ticks
