"""What has ended over a range of time, and what is coming."""

import asyncio
from functools import partial, reduce

from tickwell.v1 import insight_pb2 as insight
from tickwell.v1 import types_pb2 as pb
from tickwell.values.instants import DAY, HOUR, MILLISECOND, MINUTE, SECOND
from tickwell.values.limits import FURTHEST_US
from tickwell_scheduler.api.call import Call
from tickwell_scheduler.api.checks import app_reach, page_size
from tickwell_scheduler.insight.coming_ticks import ComingTicks
from tickwell_scheduler.insight.histogram import percentile
from tickwell_scheduler.insight.survey import MOST_DUE
from tickwell_scheduler.refusal import invalid
from tickwell_scheduler.store import backlog, lanes, rollups
from tickwell_scheduler.store.backlog import Count
from tickwell_scheduler.store.jobs import Reach
from tickwell_scheduler.store.tables import ROLLUP_COUNTS
from tickwell_scheduler.store.tx import Tx

FURTHEST_AHEAD = 31 * DAY
MOST_WAITING = 2_000_000
_STEPS = (
    *(minutes * MINUTE for minutes in (1, 2, 5, 10, 15, 30)),
    *(hours * HOUR for hours in (1, 2, 3, 6, 12)),
)
_OUTCOMES = ROLLUP_COUNTS[: ROLLUP_COUNTS.index("lateness_0")]


def steps_over(start: int, end: int, points: int, shortest: int = MINUTE) -> range:
    """The starts of steps of a round length, the first and last of which may stick out."""
    points = page_size("points", points, default=60, most=500)
    least = max(shortest, -((start - end) // points))
    step = next((each for each in _STEPS if each >= least), -(-least // DAY) * DAY)
    return range(start - start % step, end + -end % step, step)


async def get_series(call: Call, request: insight.GetSeriesRequest) -> insight.GetSeriesResponse:
    reach = app_reach(call.access, request.app)
    if request.app:
        call.access.require("view", request.app)
    apps = [rollups.WHOLE_CLUSTER] if reach is None else [app for app, job in reach if job is None]
    now = call.node.clock.now()
    before = request.before_at_us or now
    since = request.from_at_us or before - HOUR
    if not 0 < since < before < now + FURTHEST_US:
        raise invalid("from", "from must be a time after 1970, and earlier than before.")
    if before - since > rollups.KEPT[HOUR]:
        raise invalid("from", f"The range is {(before - since) // DAY:,} days. The limit is 400.")
    by_minute = since >= now - rollups.KEPT[MINUTE]
    steps = steps_over(since, before, request.points, MINUTE if by_minute else HOUR)
    span = MINUTE if steps.step < HOUR else HOUR

    sums = await call.node.database.read(lambda tx: rollups.series(tx, apps, span, steps))
    nothing = rollups.total([])
    return insight.GetSeriesResponse(
        step_us=steps.step,
        points=[_point(at, sums.get(number, nothing)) for number, at in enumerate(steps)],
        total=_point(steps.start, rollups.total(list(sums.values()))),
    )


def _point(at: int, counts: rollups.Counts) -> insight.SeriesPoint:
    buckets = counts[len(_OUTCOMES) :]
    lateness = {f"p{rank}_us": percentile(buckets, rank / 100) for rank in (50, 95, 99)}
    return insight.SeriesPoint(
        at_us=at,
        lateness=insight.Percentiles(count=sum(buckets), **lateness),
        **dict(zip(_OUTCOMES, counts, strict=False)),
    )


async def get_coming_load(
    call: Call, request: insight.GetComingLoadRequest
) -> insight.GetComingLoadResponse:
    reach, ahead = app_reach(call.access, request.app), request.ahead_us or HOUR
    if not 0 < ahead <= FURTHEST_AHEAD:
        raise invalid("ahead", "ahead must be above zero, and at most 31 days.")
    if request.patience_us < 0:
        raise invalid("patience", "patience is below zero. Leave it out to wait for the count.")
    forecasts = call.node.survey.forecasts
    key = (None if reach is None else frozenset(reach), ahead, request.points)
    counting = forecasts.get(key, partial(_count_load, call, reach, ahead, request.points))
    patience = request.patience_us
    if forecasts.was_costly(key):  # A new count would not be ready in time.
        patience = min(patience, MILLISECOND)
    try:
        return await asyncio.wait_for(counting, patience / SECOND or None)
    except TimeoutError:
        return forecasts.last(key) or insight.GetComingLoadResponse(pending=True)


async def _count_load(
    call: Call, reach: Reach, ahead: int, points: int
) -> tuple[insight.GetComingLoadResponse, float]:
    """Also gives the seconds for which the count will do, which follow the work that it took."""
    survey, now = call.node.survey, call.node.clock.now()
    steps = steps_over(now, now + ahead, points)
    jobs = await survey.catalog.within(reach)
    going = [job for job in jobs if not job.paused]

    def read(tx: Tx) -> tuple[Count, dict[int, int]]:
        firsts = backlog.firsts(tx, [job.id for job in jobs], steps.stop)
        due = backlog.by_job(tx, [lane for lane, at in firsts.items() if at <= now], now, MOST_DUE)
        ids = {job.id for job in going}
        unpaused = [lane for lane in firsts if lanes.job_of(lane) in ids]
        coming = backlog.by_step(tx, unpaused, now, steps, MOST_WAITING)
        return reduce(Count.plus, due.values(), Count()), coming

    async with survey.forecasting:
        due, waiting = await call.node.database.read(read, patience=30)
        await (ticks := ComingTicks(now, steps)).count(going)
    counted = sum(waiting.values())
    load = insight.GetComingLoadResponse(
        step_us=steps.step,
        due=pb.Count(**due._asdict()),
        partial_from_at_us=now if counted == MOST_WAITING else ticks.partial_from,
        counted_at_us=now,
    )
    for number, at in enumerate(steps):
        load.points.add(at_us=at, waiting=waiting.get(number), ticks=ticks.counts[number])
    return load, min(60, (len(jobs) + ticks.effort) / 1000 + (counted + due.value) / 20_000)
