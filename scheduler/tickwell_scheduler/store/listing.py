"""Lists, counts and groups the runs that match a query, looking at only so many in one call."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from sqlalchemy import Table, false, func, select, true

from tickwell.v1.types_pb2 import RUN_STATE_FAILED, RUN_STATE_RUNNING, RUN_STATE_WAITING
from tickwell.values.instants import MINUTE, SECOND, now_us
from tickwell.values.limits import LARGEST_ID
from tickwell_scheduler.store import jobs, lanes, tables
from tickwell_scheduler.store.backlog import Count
from tickwell_scheduler.store.places import AnySelect, Place, Places, RunQuery, Window, hinted
from tickwell_scheduler.store.search import LISTED, UNFINISHED, RunRow
from tickwell_scheduler.store.tables import history
from tickwell_scheduler.store.tx import Tx

DEPTH = 4000  # Index entries.
COUNTING_DEPTH = 1000  # For each state.
# How far a run's id may be from the time at which it was made.
ID_AHEAD = 3 * SECOND
ID_BEHIND = 2 * MINUTE
_next_id = select(tables.counters.c.value).where(tables.counters.c.name == "next_id")


class Page(NamedTuple):
    runs: list[RunRow]
    before: int  # Where the next page starts; 0 if there is none.
    cut_short: bool = False


class GroupRow(NamedTuple):
    id: int
    runs: int
    jobs: int
    first_ended_at: int
    last_ended_at: int
    example_id: int


def page(tx: Tx, query: RunQuery, before: int | None, limit: int) -> Page:
    """Newest first."""
    search, states = _Search(tx, query, before), query.possible_states()
    places = search.places.holding(states)
    found: dict[int, RunRow] = {}
    glance = [] if query.error_contains else [2 * limit + 20]  # That fills most other pages.
    for depth in (*glance, DEPTH // max(1, len(places) // 2)):
        windows, floor = search.windows(places, depth)
        for window in windows:
            rows = search.matching(LISTED[window.table], window, floor, states)
            # Other than in the table's own order, sorting the window is what bounds the work.
            in_order = window.index_name == "PRIMARY" and window.indexed_by_id
            order = window.table.c.id if in_order else window.table.c.id + 0
            newest = tx.execute(rows.order_by(order.desc()).limit(limit + 1)).all()
            found |= {row.id: RunRow(*row) for row in newest}
        if len(found) > limit or not floor:
            break
        search.before = floor
    listed = [found[run_id] for run_id in sorted(found, reverse=True)[:limit]]
    if len(found) > limit:
        return Page(listed, listed[-1].id)
    return Page(listed, floor, cut_short=bool(floor))


def counts(tx: Tx, query: RunQuery) -> Iterator[tuple[int, Count]]:
    search = _Search(tx, query, None)
    for state in sorted(query.possible_states()):
        states, total = frozenset({state}), 0
        windows, floor = search.windows(search.places.holding(states), COUNTING_DEPTH)
        for window in windows:
            counted = select(func.count()).select_from(window.table)
            total += tx.execute(search.matching(counted, window, floor, states)).scalar_one()
        yield state, Count(total, more=bool(floor))


def error_groups(tx: Tx, query: RunQuery, before: int | None) -> tuple[list[GroupRow], int]:
    """Also gives where to go on from, or 0."""
    search, states = _Search(tx, query, before), query.possible_states() & {RUN_STATE_FAILED}
    windows, floor = search.windows(search.places.holding(states), DEPTH)
    groups = select(
        history.c.error_group,
        func.count(),
        func.count(history.c.job_id.distinct()),
        func.min(history.c.ended_at),
        func.max(history.c.ended_at),
        func.max(history.c.id),
    ).group_by(history.c.error_group)
    statements = [search.matching(groups, window, floor, states) for window in windows]
    return [GroupRow(*row) for each in statements for row in tx.execute(each)], floor


class _Search:
    def __init__(self, tx: Tx, query: RunQuery, before: int | None) -> None:
        self.places = Places(tx, query)
        self.before = LARGEST_ID if before is None else before
        self._query = query
        self._lowest = max(0, query.created_from - ID_BEHIND)
        # After a clock has been set back, ids stay ahead of it for a while.
        if query.created_before and tx.execute(_next_id).scalar_one() < now_us() + ID_AHEAD:
            self.before = min(self.before, max(0, query.created_before) + ID_AHEAD)

    def windows(self, places: list[Place], depth: int) -> tuple[list[Window], int]:
        """With the floor that they share, which is 0 if nothing is left below it."""
        windows = [place(self.before, depth) for place in places]
        floor = max((window.floor for window in windows), default=0)
        return windows, floor if floor > self._lowest else 0

    def matching(
        self, statement: AnySelect, window: Window, floor: int, states: frozenset[int]
    ) -> AnySelect:
        table = window.table
        run_id = table.c.id if window.indexed_by_id else table.c.id + 0
        return (
            hinted(statement, table, window.index_name)
            .where(*window.where, run_id >= max(floor, self._lowest), run_id < self.before)
            .where(*_in_states(table, states), *_conditions(table, self._query))
        )


def _in_states(table: Table, states: frozenset[int]) -> list[Any]:
    if table is history:
        return [(history.c.state + 0).in_(sorted(states - UNFINISHED))]
    if RUN_STATE_RUNNING not in states:
        return [lanes.IS_WAITING]
    return [] if RUN_STATE_WAITING in states else [~lanes.IS_WAITING]


def _conditions(table: Table, query: RunQuery) -> Iterator[Any]:
    """`+ 0` and the like keep a planner to the window's index."""
    yield table.c.whole_id + 0 == (query.whole_id or None)
    if query.job_id is not None:
        yield table.c.job_id + 0 == query.job_id
    elif query.reach is not None:
        reached = select(tables.jobs.c.id).where(jobs.within(query.reach)).correlate(None)
        yield (table.c.job_id + 0).in_(reached).is_(true())  # So it is hashed, and never joined.
    if query.key:
        yield table.c.key == query.key
    for column, since, before in (
        (table.c.due_at, query.due_from, query.due_before),
        (table.c.created_at, query.created_from, query.created_before),
    ):
        if since:
            yield column >= since
        if before:
            yield column < before
    if query.error_contains:
        yield table.c.error.icontains(query.error_contains, autoescape=True)
    if query.error_group:
        yield history.c.error_group == query.error_group if table is history else false()
    if query.not_retried and table is history:
        yield history.c.retried_as.is_(None)
