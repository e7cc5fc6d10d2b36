"""Fixed rates are exact to the microsecond."""

import random

from tests.schedule.instants import DAY, SECOND, YEAR, fixed_rate, instant, ticks_between

SET_AT = instant("2027-03-01T00:00:00Z")


def test_ticks_count_from_the_whole_second_the_schedule_was_set_in():
    schedule = fixed_rate(10 * SECOND, anchor=SET_AT + 999_999)
    ticks = ticks_between(schedule, SET_AT - DAY, SET_AT + 30 * SECOND)
    assert ticks == [SET_AT + 10 * SECOND, SET_AT + 20 * SECOND, SET_AT + 30 * SECOND]


def test_ticks_stay_exact_for_any_period_and_for_centuries():
    rng = random.Random(3)
    periods = [100_000, 100_001, 333_333, 36_525 * DAY, 36_525 * DAY - 1]
    periods += [rng.randrange(100_000, 10 ** rng.randint(6, 15)) for _ in range(300)]
    for period in periods:
        schedule = fixed_rate(period, anchor=SET_AT)
        for _ in range(10):
            tick = SET_AT + period * rng.randint(1, 5000 * YEAR // period)
            assert schedule.next_after(tick - 1) == tick
            assert schedule.next_after(tick) == tick + period
            assert schedule.next_after(tick + rng.randrange(period)) == tick + period


def test_a_clock_change_does_not_move_a_fixed_rate():
    schedule = fixed_rate(DAY, anchor=SET_AT, zone="America/New_York")
    assert schedule.next_after(SET_AT + 30 * DAY) == SET_AT + 31 * DAY


def test_no_tick_is_later_than_a_datetime_can_show():
    assert fixed_rate(SECOND).next_after(2**63) is None
