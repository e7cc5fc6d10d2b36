"""The days of a zone as ranges of instants, and how times of day carry from one to another."""

from bisect import bisect_left
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta, tzinfo
from functools import lru_cache
from typing import NamedTuple

from tickwell.values.instants import DAY, EPOCH, MICROSECOND, SECOND

ONE_DAY = timedelta(days=1)


class Move(NamedTuple):
    """Instants in [start, stop) land `shift` later, or, if they `pile_up`, where `start` does."""

    start: int
    stop: int
    shift: int
    pile_up: bool = False


class _Stretch(NamedTuple):
    """Part of a day with no clock change: the times of day in [start, stop)."""

    start: int
    stop: int
    midnight: int  # Add it to a time of day to get the instant.


def day_of(zone: tzinfo, instant: int) -> date:
    day = reading_at(zone, instant).date()
    # A clock that is set back across midnight does not reopen the day before.
    return day if instant < end_of(zone, day) else day + ONE_DAY


def start_of(zone: tzinfo, day: date) -> int:
    return end_of(zone, day - ONE_DAY)


@lru_cache(maxsize=4096)
def end_of(zone: tzinfo, day: date) -> int:
    """The first instant of the next day."""
    return (datetime.combine(day + ONE_DAY, time(), zone) - EPOCH) // MICROSECOND


def reading_at(zone: tzinfo, instant: int) -> datetime:
    return (EPOCH + timedelta(microseconds=instant)).astimezone(zone)


def moves_between(zone: tzinfo, source: date, target: date) -> Iterator[Move]:
    """Carry all of `source` to the same times of day on `target`.

    As in a cron, a time that repeats there is taken once, and a skipped one at the end of the gap.
    """
    reached = 0
    for landing in _stretches(zone, target):
        for part in _overlaps(zone, source, reached, landing.start):
            yield _pile_up(part, at=landing.midnight + landing.start)
        for part in _overlaps(zone, source, max(reached, landing.start), landing.stop):
            start, stop = part.midnight + part.start, part.midnight + part.stop
            yield Move(start, stop, shift=landing.midnight - part.midnight)
        reached = max(reached, landing.stop)
    # A gap that closes the day ends on the next one, which may be off.
    for part in _overlaps(zone, source, reached, DAY):
        yield _pile_up(part, at=end_of(zone, target) - SECOND)


def _pile_up(part: _Stretch, *, at: int) -> Move:
    start = part.midnight + part.start
    return Move(start, part.midnight + part.stop, shift=at - start, pile_up=True)


def _overlaps(zone: tzinfo, day: date, start: int, stop: int) -> Iterator[_Stretch]:
    for part in _stretches(zone, day):
        if max(start, part.start) < min(stop, part.stop):
            yield _Stretch(max(start, part.start), min(stop, part.stop), part.midnight)


@lru_cache(maxsize=4096)
def _stretches(zone: tzinfo, day: date) -> tuple[_Stretch, ...]:
    def midnight_at(instant: int) -> int:
        reading = reading_at(zone, instant).replace(tzinfo=None)
        return instant - (reading - datetime.combine(day, time())) // MICROSECOND

    start, stop = start_of(zone, day), end_of(zone, day)
    before, after = midnight_at(start), midnight_at(stop - 1)
    if before == after:
        return (_Stretch(start - before, stop - before, before),)
    seconds = range(start, stop, SECOND)
    change = seconds[bisect_left(seconds, True, key=lambda at: midnight_at(at) == after)]
    return (
        _Stretch(start - before, change - before, before),
        _Stretch(change - after, stop - after, after),
    )
