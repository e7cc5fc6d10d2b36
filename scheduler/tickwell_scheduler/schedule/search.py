"""Looking backwards through a schedule, which itself only looks forwards."""

from collections.abc import Iterator

from tickwell_scheduler.schedule.schedules import Schedule


def last_tick_before(schedule: Schedule, limit: int, *, known_tick: int) -> int:
    """Search by halves, since years of ticks may lie between `known_tick` and `limit`."""
    while (following := schedule.next_after(known_tick)) is not None and following < limit:
        middle = (following + limit) // 2
        later = schedule.next_after(middle)
        if later is not None and later < limit:
            known_tick = later
        else:
            known_tick, limit = following, middle + 1
    return known_tick


def ticks_backwards(schedule: Schedule, *, latest: int, earliest: int) -> Iterator[int]:
    """The ticks from `latest` back to `earliest`, which are both ticks."""
    tick, reach = latest, latest - earliest
    yield tick
    while tick > earliest:
        # Ticks tend to be evenly spaced, so first look as far back as the last gap was long.
        known = schedule.next_after(max(tick - reach, earliest) - 1)
        if known is None or known >= tick:
            if tick - reach <= earliest:
                known = earliest
            else:
                reach *= 8
                continue
        previous = last_tick_before(schedule, tick, known_tick=known)
        tick, reach = previous, tick - previous
        yield tick
