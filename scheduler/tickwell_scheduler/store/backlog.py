"""Counts unfinished runs from the index of lanes, and stops early where there are very many."""

from collections import Counter
from typing import Any, NamedTuple

from sqlalchemy import (
    BigInteger,
    Executable,
    Select,
    bindparam,
    func,
    select,
    tuple_,
)

from tickwell_scheduler.store import lanes
from tickwell_scheduler.store.sql import Sql
from tickwell_scheduler.store.statements import Statement
from tickwell_scheduler.store.tables import runs
from tickwell_scheduler.store.tx import Tx

EVER = 2**63 - 1
_until = bindparam("until", type_=BigInteger)


class Count(NamedTuple):
    value: int = 0
    more: bool = False

    def plus(self, other: Count) -> Count:
        return Count(self.value + other.value, self.more or other.more)


def lanes_used(tx: Tx, job_ids: list[int]) -> list[int]:
    """Every lane in which the jobs may have a run, in order."""
    wanted = set(job_ids)
    others = [lane for lane in lanes.prioritised_lanes(tx) if lanes.job_of(lane) in wanted]
    return sorted([*map(lanes.lane_of, wanted), *others])


@Statement
def _ready_beyond(sql: Sql) -> Executable:
    """The lanes whose first run after `skip` others is ready by a time, and when it is."""
    given = sql.rows(runs.c.lane)
    ready_at = (
        select(runs.c.ready_at)
        .with_hint(runs, lanes.BY_LANE, "mysql")
        .where(runs.c.lane == given.c.lane)  # MySQL would not stop at a bound on the time here.
        .order_by(runs.c.lane, runs.c.ready_at)
        .offset(bindparam("skip"))
        .limit(1)
        .correlate(given)
        .scalar_subquery()
    )
    return select(given.c.lane, ready_at).where(ready_at <= _until)


def firsts(tx: Tx, job_ids: list[int], until: int = EVER) -> dict[int, int]:
    """For each of the jobs' lanes that has a run ready by a time: when its first is ready."""
    rows = [(lane,) for lane in lanes_used(tx, job_ids)]
    return dict(_ready_beyond.fetch(tx, rows=rows, until=until, skip=0))


def _in_lanes(sql: Sql, *fields: Any) -> Select[Any]:
    in_lanes = sql.among(runs.c.lane, "in_lanes")
    return select(*fields).with_hint(runs, lanes.BY_LANE, "mysql").where(in_lanes)


@Statement
def _counts(sql: Sql) -> Executable:
    counts = _in_lanes(sql, runs.c.lane, func.count())
    return counts.where(runs.c.ready_at <= _until).group_by(runs.c.lane)


def by_job(tx: Tx, some_lanes: list[int], until: int, budget: int) -> dict[int, Count]:
    """The runs of these lanes that are ready by a time. The long lanes share the budget."""
    most, long = 0, some_lanes
    for part in (budget // 10, budget):
        if long and (share := max(1, part // len(long))) > most:
            most, rows = share, [(lane,) for lane in long]
            long = [lane for lane, _ in _ready_beyond.fetch(tx, rows=rows, until=until, skip=most)]
    found = dict.fromkeys(some_lanes, Count()) | dict.fromkeys(long, Count(most, True))
    short = [lane for lane, count in found.items() if not count.more]
    found |= {lane: Count(n) for lane, n in _counts.fetch(tx, in_lanes=short, until=until)}
    totals: dict[int, Count] = {}
    for lane, count in found.items():
        totals[lanes.job_of(lane)] = totals.get(lanes.job_of(lane), Count()).plus(count)
    return totals


@Statement
def _by_step(sql: Sql) -> Executable:
    start, step = (bindparam(name, type_=BigInteger) for name in ("start", "step"))
    coming = (
        _in_lanes(sql, ((runs.c.ready_at - start) // step).label("number"))
        .where(runs.c.ready_at > bindparam("now"), runs.c.ready_at < _until)
        .limit(bindparam("most"))
        .subquery()
    )
    return select(coming.c.number, func.count()).group_by(coming.c.number)


def by_step(tx: Tx, some_lanes: list[int], now: int, steps: range, most: int) -> Counter[int]:
    """By the step's number, the runs that become ready in it after now: `most` in all, at most."""
    bounds = {"now": now, "start": steps.start, "step": steps.step, "until": steps.stop}
    rows = _by_step.fetch(tx, in_lanes=some_lanes, most=most, **bounds)
    return Counter({int(number): count for number, count in rows})


def outside_lanes(tx: Tx) -> tuple[Counter[int], Counter[int]]:
    """By job: its running attempts, and the successors that wait for those."""
    counts = select(runs.c.job_id, runs.c.is_successor, func.count())
    counts = counts.where(runs.c.lane <= 0, runs.c.lane != lanes.WHOLES)
    found: tuple[Counter[int], Counter[int]] = (Counter(), Counter())
    for job_id, follows, count in tx.execute(counts.group_by(runs.c.job_id, runs.c.is_successor)):
        found[follows][job_id] = count
    return found


def running_of(tx: Tx, job_id: int) -> list[tuple[int, int]]:
    """The lane of each of the job's running runs, and its id or its whole's."""
    fields = select(runs.c.lane, func.coalesce(runs.c.whole_id, runs.c.id))
    rows = tx.execute(fields.where(runs.c.lane < 0, runs.c.job_id == job_id))
    return [(lane, run_id) for lane, run_id in rows]


def running_by_job(tx: Tx, executor_lanes: list[int]) -> list[tuple[int, int, int]]:
    """Each lane and job, with how many of the job's attempts are there."""
    held = select(runs.c.lane, runs.c.job_id, func.count()).where(runs.c.lane.in_(executor_lanes))
    return [(a, b, c) for a, b, c in tx.execute(held.group_by(runs.c.lane, runs.c.job_id))]


def followed_by(tx: Tx, run_id: int, job_id: int, key: str) -> int | None:
    """The run whose successor this is."""
    same_key = select(runs.c.id).where(runs.c.key == key, runs.c.job_id == job_id)
    return tx.execute(same_key.where(runs.c.successor_id == run_id)).scalar()


def ahead_of(tx: Tx, run_id: int, lane: int, ready_at: int, now: int, most: int) -> Count:
    """The due runs of its job that start before a run: by priority, and then by time."""
    higher = [each for each in lanes_used(tx, [lanes.job_of(lane)]) if each < lane]
    earlier = tuple_(runs.c.ready_at, runs.c.id) < (ready_at, run_id)
    total = 0
    for place in (
        (runs.c.lane.in_(higher), runs.c.ready_at <= now),
        (runs.c.lane == lane, runs.c.ready_at <= ready_at, earlier),
    ):
        some = select(runs.c.id).with_hint(runs, lanes.BY_LANE, "mysql").where(*place)
        counted = select(func.count()).select_from(some.limit(most + 1).subquery())
        total += tx.execute(counted).scalar_one()
    return Count(min(total, most), total > most)
