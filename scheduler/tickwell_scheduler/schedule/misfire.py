"""Which ticks get a run, when some of them are long overdue."""

from typing import NamedTuple

from tickwell_scheduler.schedule.schedules import SECOND, Schedule

DEFAULT_GRACE = 60 * SECOND


class TickPlan(NamedTuple):
    """Every tick is in `ticks`, inside `missed`, or at or after `next_tick`."""

    ticks: list[int]  # These get a run.
    missed: tuple[int, int] | None  # The first and last of a stretch that gets none.
    next_tick: int | None  # None when the schedule has finished.


def plan_ticks(
    schedule: Schedule, next_tick: int, *, now: int, until: int, grace: int = DEFAULT_GRACE
) -> TickPlan:
    """Plan the ticks from `next_tick` through `until`, which is `now` or a little after.

    A tick more than `grace` late has misfired. One run makes up for all of those: that of the
    latest, or that of a tick within grace if one is already due.
    """
    ticks: list[int] = []
    missed = None
    tick: int | None = next_tick

    oldest_in_grace = now - grace
    if next_tick < oldest_in_grace:
        latest = _last_tick_before(schedule, oldest_in_grace, known_tick=next_tick)
        tick = schedule.next_after(latest)
        if tick is not None and tick <= now:
            missed = next_tick, latest
        else:
            ticks.append(latest)
            if next_tick < latest:
                missed = next_tick, _last_tick_before(schedule, latest, known_tick=next_tick)

    while tick is not None and tick <= until:
        ticks.append(tick)
        tick = schedule.next_after(tick)
    return TickPlan(ticks, missed, tick)


def _last_tick_before(schedule: Schedule, limit: int, *, known_tick: int) -> int:
    """Search by halves, since years of ticks may lie between `known_tick` and `limit`."""
    while (following := schedule.next_after(known_tick)) is not None and following < limit:
        middle = (following + limit) // 2
        later = schedule.next_after(middle)
        if later is not None and later < limit:
            known_tick = later
        else:
            known_tick, limit = following, middle + 1
    return known_tick
