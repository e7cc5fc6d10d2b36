"""Where the runs that match a query may be, and how to look at only so many of them.

A place is a part of one index. Its window is a stretch of ids, newest first, that holds at most a
given number of its entries. A search reads every place down to the highest of their floors, so it
misses nothing above that, and its cost does not depend on the size of the tables.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from sqlalchemy import (
    ARRAY,
    BigInteger,
    ColumnElement,
    Select,
    Table,
    any_,
    func,
    literal,
    select,
    text,
)

from tickwell.v1.types_pb2 import (
    RUN_STATE_FAILED,
    RUN_STATE_RUNNING,
    RUN_STATE_SUCCEEDED,
    RUN_STATE_UNSPECIFIED,
    RUN_STATE_WAITING,
    RunState,
)
from tickwell_scheduler.store import activity, backlog, jobs, tables
from tickwell_scheduler.store.search import UNFINISHED
from tickwell_scheduler.store.tables import history, runs
from tickwell_scheduler.store.tx import Tx

STATES = frozenset(RunState.values()) - {RUN_STATE_UNSPECIFIED}
IN_SEQUENCE = 10  # This many rows that lie in order of id cost as much as one that is looked up.
FEW_JOBS = 300  # Up to here, each job's part of an index is read by itself.
BUSIEST = 8  # Of those, this many may take up half of a window.
MOST_SORTED = 50_000  # Lanes are not in order of id. With more runs than this, the table is read.

AnySelect = Select[*tuple[Any, ...]]


@dataclass(frozen=True)
class RunQuery:
    reach: jobs.Reach = None
    job_id: int | None = None
    states: frozenset[int] = frozenset()
    key: str = ""
    due_from: int = 0
    due_before: int = 0
    created_from: int = 0
    created_before: int = 0
    error_contains: str = ""
    error_group: int = 0
    not_retried: bool = False
    whole_id: int = 0
    ids: tuple[int, ...] = ()

    def possible_states(self) -> frozenset[int]:
        states = self.states or STATES
        if self.error_group:
            return states & {RUN_STATE_FAILED}
        return states - {RUN_STATE_SUCCEEDED} if self.error_contains else states


class Window(NamedTuple):
    table: Table
    index_name: str
    where: list[Any]
    floor: int = 0  # The lowest id in it; 0 if it reaches the end.
    indexed_by_id: bool = True


Place = Callable[[int, int], Window]  # Takes the id to stay below, and a depth.


class Places:
    def __init__(self, tx: Tx, query: RunQuery) -> None:
        self._tx, self._query = tx, query
        self._job_ids = self._few_jobs()

    def holding(self, states: frozenset[int]) -> list[Place]:
        """Those in `runs` come first, so that a run that is ending is not missed."""
        if self._job_ids == []:
            return []
        live = self._live(states) if states & UNFINISHED else []
        return live + (self._ended(states - UNFINISHED) if states - UNFINISHED else [])

    def _few_jobs(self) -> list[int] | None:
        query = self._query
        if query.job_id is not None:
            return [query.job_id]
        if query.reach is None:
            return None
        reached = select(tables.jobs.c.id).where(jobs.within(query.reach)).limit(FEW_JOBS + 1)
        ids = list(self._tx.execute(reached).scalars())
        return ids if len(ids) <= FEW_JOBS else None

    def _named(self, table: Table) -> list[Place]:
        """The one place to look, if the query names its runs."""
        query, name = self._query, table.name.removeprefix("tickwell_")
        if query.ids:
            return [_all_of(table, "PRIMARY", self._among(table.c.id, list(query.ids)))]
        if query.whole_id:
            return [_all_of(table, f"{name}_by_whole", table.c.whole_id == query.whole_id)]
        if query.key and table is runs:
            return [_all_of(runs, "runs_by_key", runs.c.key == query.key)]
        if query.key:
            return [partial(self._range, history, "history_by_key", [history.c.key == query.key])]
        return []

    def _live(self, states: frozenset[int]) -> list[Place]:
        if named := self._named(runs):
            return named
        if RUN_STATE_WAITING not in states:
            return [_all_of(runs, "runs_by_lane", runs.c.lane < 0)]
        if self._job_ids is not None:
            in_lanes = self._among(runs.c.lane, backlog.lanes_used(self._tx, self._job_ids))
            waiting = hinted(select(runs.c.id), runs, "runs_by_lane").where(in_lanes)
            counted = select(func.count()).select_from(waiting.limit(MOST_SORTED + 1).subquery())
            if self._tx.execute(counted).scalar_one() <= MOST_SORTED:
                outside = runs.c.lane <= 0 if RUN_STATE_RUNNING in states else runs.c.lane == 0
                return [partial(self._sorted, waiting), _all_of(runs, "runs_by_lane", outside)]
        return [partial(self._range, runs, "PRIMARY", [])]

    def _ended(self, states: frozenset[int]) -> list[Place]:
        if named := self._named(history):
            return named
        ids, index = self._job_ids, "history_by_state"
        if ids is not None and (RUN_STATE_SUCCEEDED in states or self._tx.dialect == "mysql"):
            return [partial(self._by_job, ids, None)]
        if ids is not None:
            return [partial(self._by_job, ids, state) for state in states]
        if RUN_STATE_SUCCEEDED in states:
            return [partial(self._range, history, "PRIMARY", [])]
        return [partial(self._range, history, index, _rarely_in(state)) for state in states]

    def _range(self, table: Table, index: str, where: list[Any], before: int, depth: int) -> Window:
        newest = hinted(select(table.c.id), table, index).where(*where, table.c.id < before)
        depth *= IN_SEQUENCE if index == "PRIMARY" else 1
        edge = newest.order_by(table.c.id.desc()).offset(depth - 1).limit(2)
        last_two = self._tx.execute(edge).all()
        return Window(table, index, where, last_two[0].id if len(last_two) == 2 else 0)

    def _by_job(self, job_ids: list[int], state: int | None, before: int, depth: int) -> Window:
        tx, share = self._tx, depth // len(job_ids) + 1
        floors = activity.floors(tx, job_ids, state, before, share)
        busiest = sorted(floors, key=floors.__getitem__)[-BUSIEST:]
        if busiest and len(busiest) < len(job_ids):
            floors = {job_id: floor for job_id, floor in floors.items() if job_id not in busiest}
            floors |= activity.floors(tx, busiest, state, before, depth // len(busiest) + 1)
        where = [self._among(history.c.job_id, job_ids), *(_rarely_in(state) if state else [])]
        return Window(history, "history_by_job", where, max(floors.values(), default=0))

    def _sorted(self, waiting: AnySelect, before: int, depth: int) -> Window:
        newest = waiting.where(runs.c.id + 0 < before).order_by((runs.c.id + 0).desc())
        ids = list(self._tx.execute(newest.limit(depth + 1)).scalars())
        floor = ids[depth - 1] if len(ids) > depth else 0
        # One that has just been claimed is in the next place.
        where = [self._among(runs.c.id, ids or [0]), runs.c.lane + 0 > 0]
        return Window(runs, "PRIMARY", where, floor, indexed_by_id=False)

    def _among(self, column: ColumnElement[Any], values: list[int]) -> ColumnElement[bool]:
        """Unlike `Sql.among`, it shows the planner the values."""
        if self._tx.dialect == "postgresql":
            return column == any_(literal(values, ARRAY(BigInteger)))
        return column.in_(values)


def _all_of(table: Table, index: str, condition: ColumnElement[bool]) -> Place:
    """A place that is never large."""
    return lambda _before, _depth: Window(table, index, [condition], indexed_by_id=False)


def _rarely_in(state: int) -> list[Any]:
    return [history.c.state == state, text(tables.UNSUCCESSFUL)]


def hinted(statement: AnySelect, table: Table, index: str) -> AnySelect:
    name = index if index == "PRIMARY" else f"tickwell_{index}"
    return statement.with_hint(table, f"FORCE INDEX ({name})", "mysql")
