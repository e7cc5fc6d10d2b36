"""Lanes: how one index finds due runs without ever passing over runs that cannot start.

Each waiting run is in the lane of its job and priority. A job's lanes are adjacent, the highest
priority first, and a lane is ordered by (ready_at, id). The leader remembers only each lane's
head, and reads a lane only when its head is due and its job can run.

A running run is in a negative lane: its executor's, or -1 if it has been split into shards. A
successor is in lane 0 until the run that it follows has ended.
"""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Executable,
    FromClause,
    Select,
    and_,
    bindparam,
    delete,
    func,
    literal_column,
    or_,
    select,
    tuple_,
)

from tickwell.values.limits import PRIORITY
from tickwell_scheduler.rows import maker
from tickwell_scheduler.store.sql import Fields, Sql
from tickwell_scheduler.store.statements import Statement
from tickwell_scheduler.store.tables import arrivals, executors, lanes, runs
from tickwell_scheduler.store.tx import Arrival, Tx

LANES_PER_JOB = 2048
SUCCESSORS = 0
WHOLES = -1
SHARD_PRIORITY = PRIORITY + 1  # Shards have a lane of their own, ahead of all others.
BY_LANE = "FORCE INDEX (tickwell_runs_by_lane)"
BY_ID = "FORCE INDEX (PRIMARY)"
# Written so that it neither leads a planner to the lanes' index, nor lifts the bar on that.
IS_WAITING = func.coalesce(runs.c.lane, 0) >= 0
# Null unless the run is on an executor, whose row stays until its lane is empty.
EXECUTOR_NAME = (
    select(executors.c.name).where(executors.c.id == -runs.c.lane).correlate(runs).scalar_subquery()
)
_arrival = maker(Arrival)


def lane_of(job_id: int, priority: int = 0) -> int:
    return job_id * LANES_PER_JOB + SHARD_PRIORITY - priority


def lanes_of(job_id: int) -> ColumnElement[bool]:
    first = job_id * LANES_PER_JOB
    return runs.c.lane.between(first, first + LANES_PER_JOB - 1)


def job_of(lane: int) -> int:
    return lane // LANES_PER_JOB


def executor_lane(executor_id: int) -> int:
    return -executor_id


def at_or_after(
    sql: Sql, table: FromClause, ready_at: ColumnElement[Any], run_id: ColumnElement[Any]
) -> ColumnElement[bool]:
    """Starts a scan at a lane's head, past the index entries of runs that have left it."""
    if sql.dialect == "postgresql":
        return tuple_(table.c.ready_at, table.c.id) >= tuple_(ready_at, run_id)
    if sql.dialect == "mysql":
        same_time = and_(table.c.ready_at == ready_at, table.c.id >= run_id)
        return or_(table.c.ready_at > ready_at, same_time)
    return table.c.ready_at >= ready_at  # SQLite leaves no entries behind.


def _first_ahead(sql: Sql, place: Fields, *names: str) -> Select[Any]:
    ahead = runs.alias("ahead")
    return (
        select(*(ahead.c[name] for name in names))
        .with_hint(ahead, BY_LANE, "mysql")
        .where(ahead.c.lane == place.lane, at_or_after(sql, ahead, place.ready_at, place.id))
        .order_by(ahead.c.lane, ahead.c.ready_at, ahead.c.id)  # Or MySQL sorts the whole lane.
        .limit(literal_column("1"))  # With a parameter, PostgreSQL would plan it anew each time.
    )


@Statement
def _heads(sql: Sql) -> Executable:
    place = sql.fields(runs.c.lane, runs.c.ready_at, runs.c.id)
    if not sql.tables:  # A lone lane. Only with constants does MySQL start at the place.
        return _first_ahead(sql, place, *place.keys())
    firsts = (_first_ahead(sql, place, name).correlate(*sql.tables) for name in ("ready_at", "id"))
    return select(place.lane, *(first.scalar_subquery() for first in firsts))


def heads(tx: Tx, since: list[Arrival]) -> list[Arrival]:
    """The first run of each lane from a given place on. A lane with none is left out."""
    return [_arrival(row) for row in _heads.fetch(tx, rows=since) if row[1] is not None]


_note_lanes = Statement(lambda sql: sql.insert(lanes, "lane", skip_existing=True))
_insert_arrivals = Statement(lambda sql: sql.insert(arrivals, "lane", "ready_at", "run_id"))
_read_arrivals = Statement(
    lambda _: select(arrivals).order_by(arrivals.c.id).limit(bindparam("limit"))
)
_delete_arrivals = Statement(lambda sql: delete(arrivals).where(sql.among(arrivals.c.id, "ids")))


def leave_word(tx: Tx) -> None:
    """Stores the transaction's arrivals, so that the leader finds them even if no nudge does."""
    if tx.arrivals:
        tx.arrivals = earliest(take_arrivals(tx))
        _insert_arrivals.defer(tx, rows=tx.arrivals)


def take_arrivals(tx: Tx) -> list[Arrival]:
    """The leader calls this itself, and so leaves no word for itself."""
    if not tx.arrivals:
        return []
    taken, tx.arrivals = tx.arrivals, []
    prioritised = {lane for lane, _, _ in taken if lane != lane_of(job_of(lane))}
    _note_lanes.run(tx, rows=[(lane,) for lane in sorted(prioritised)])
    return taken


def earliest(many: Iterable[tuple[int, int, int]]) -> list[Arrival]:
    """The first arrival of each lane, in order of lane."""
    first = {each[0]: each for each in sorted(many, reverse=True)}
    return list(map(_arrival, reversed(first.values())))


def collect_arrivals(tx: Tx, limit: int) -> list[Arrival]:
    rows = _read_arrivals.fetch(tx, limit=limit)
    _delete_arrivals.run(tx, ids=[row.id for row in rows])
    return [Arrival(row.lane, row.ready_at, row.run_id) for row in rows]


def prioritised_lanes(tx: Tx) -> list[int]:
    return list(tx.execute(select(lanes.c.lane)).scalars())


def from_the_start(some_lanes: list[int]) -> list[Arrival]:
    """A place before every run of each lane, for `heads`."""
    return [Arrival(lane, 0, 0) for lane in some_lanes]
