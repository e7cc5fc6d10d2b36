"""A cron in a zone: from wall times to instants, across clock changes.

A clock change leaves a gap (wall times that never happen) or a fold (wall times that happen twice).

- A cron with a fixed hour and minute ticks when the clock first reaches or passes each of its
  times: once in a fold, and at the end of a gap.
- A cron that follows elapsed time ticks whenever the clock shows one of its times: twice in a
  fold, and not at all in a gap.

Instants and wall times here are whole seconds, so all the arithmetic is exact.
"""

from bisect import bisect_left
from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache

from apscheduler.triggers.base import BaseTrigger

from tickwell.values.instants import EPOCH
from tickwell_scheduler.schedule.cron import LAST_YEAR, LONGEST_WAIT_IN_YEARS, SECONDS_PER_DAY, Cron

_SECOND = timedelta(seconds=1)
END_OF_TIME = (datetime(LAST_YEAR + 1, 1, 1, tzinfo=UTC) - EPOCH) // _SECOND


class CronTrigger(BaseTrigger):  # type: ignore[misc]  # APScheduler has no type hints.
    __slots__ = ("cron", "zone")

    def __init__(self, cron: Cron, zone: tzinfo) -> None:
        self.cron = cron
        self.zone = zone

    def get_next_fire_time(
        self, previous_fire_time: datetime | None, now: datetime
    ) -> datetime | None:
        """APScheduler's contract: the tick after the previous one, or else the first from `now`."""
        if previous_fire_time is None:
            tick = self.first_tick_from(-((EPOCH - now) // _SECOND))
        else:
            tick = self.first_tick_from((previous_fire_time - EPOCH) // _SECOND + 1)
        return None if tick is None else (EPOCH + tick * _SECOND).astimezone(self.zone)

    def first_tick_from(self, earliest: int) -> int | None:
        """The first tick at or after `earliest`."""
        if earliest >= END_OF_TIME:
            return None
        if self.cron.follows_elapsed_time:
            return self._next_showing(max(earliest, 0))
        return self._next_first_reaching(max(earliest, 0))

    def _next_first_reaching(self, earliest: int) -> int | None:
        # Starting a second early keeps the tick at the end of a gap, if that is `earliest`.
        latest_reached = earliest - 1 + self._offset_at(earliest - 1)
        before, after = self._offsets_of(latest_reached)
        if latest_reached - before < earliest - 1:  # The second pass of a fold holds no new time.
            latest_reached = self._change_near(latest_reached, before, after) - 1 + before

        wall = self.cron.next_wall_time(latest_reached + 1)
        if wall is None:
            return None
        before, after = self._offsets_of(wall)
        return self._change_near(wall, before, after) if before < after else wall - before

    def _next_showing(self, earliest: int) -> int | None:
        # Bounded, because a cron can name only times in the yearly gap, and so never tick.
        for _ in range(max(LONGEST_WAIT_IN_YEARS * 10, len(self.cron.years) * 2)):
            offset = self._offset_at(earliest)
            wall = self.cron.next_wall_time(earliest + offset)

            before, after = self._offsets_of(earliest + offset)
            if offset > after:  # In the first pass of a fold, whose second pass is still to come.
                change = self._change_near(earliest + offset, before, after)
                if wall is not None and wall - offset < change:
                    return wall - offset
                earliest = change
                continue

            if wall is None:
                return None
            before, after = self._offsets_of(wall)
            if before >= after:
                return wall - before if wall - before >= earliest else wall - after
            earliest = self._change_near(wall, before, after)
        return None

    def _offset_at(self, instant: int) -> int:
        steady = _steady_offset(self.zone, instant // SECONDS_PER_DAY)
        return _look_up_offset(self.zone, instant) if steady is None else steady

    def _offsets_of(self, wall: int) -> tuple[int, int]:
        """The offsets before and after the gap or fold that `wall` is in; equal if in neither."""
        if (steady := _steady_offset(self.zone, wall // SECONDS_PER_DAY)) is not None:
            return steady, steady
        reading = EPOCH.replace(tzinfo=self.zone) + timedelta(seconds=wall)
        return _offset_of(reading), _offset_of(reading.replace(fold=1))

    def _change_near(self, wall: int, before: int, after: int) -> int:
        """The instant of the clock change that put `wall` in a gap or fold."""
        window = range(wall - max(before, after), wall - min(before, after) + 1)
        return window[bisect_left(window, True, key=lambda at: self._offset_at(at) == after)]


@lru_cache(maxsize=4096)  # Asking the zone is most of the cost of finding a tick.
def _steady_offset(zone: tzinfo, day: int) -> int | None:
    """The zone's offset, unless it changes within a day of `day`, counted from the epoch."""
    offsets = {_look_up_offset(zone, near * SECONDS_PER_DAY) for near in range(day - 1, day + 3)}
    return offsets.pop() if len(offsets) == 1 else None


def _look_up_offset(zone: tzinfo, instant: int) -> int:
    return _offset_of((EPOCH + timedelta(seconds=instant)).astimezone(zone))


def _offset_of(moment: datetime) -> int:
    offset = moment.utcoffset()
    assert offset is not None
    return int(offset.total_seconds())
