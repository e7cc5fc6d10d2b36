"""Seeded comparisons of the cron arithmetic with slow, obvious walks."""

import random
from bisect import bisect_right
from datetime import UTC, date, datetime, timedelta

import pytest

from tests.schedule.instants import DAY, HOUR, MINUTE, SECOND, YEAR, cron, instant, ticks_between
from tickwell_scheduler.schedule.cron_parser import parse_cron
from tickwell_scheduler.schedule.cron_trigger import CronTrigger
from tickwell_scheduler.schedule.zones import find_zone

CLOCK_CHANGES = [
    ("America/New_York", "2025-03-09T07:00Z"),
    ("America/New_York", "2025-11-02T06:00Z"),
    ("Europe/Dublin", "2025-10-26T01:00Z"),  # Its winter time is a negative saving.
    ("Australia/Lord_Howe", "2025-04-05T15:00Z"),  # Half an hour.
    ("Australia/Lord_Howe", "2025-10-04T15:30Z"),
    ("America/Havana", "2025-03-09T05:00Z"),  # Midnight is skipped, then repeated.
    ("America/Havana", "2025-11-02T05:00Z"),
    ("America/Santiago", "2025-04-06T03:00Z"),  # Back into the day before.
    ("America/Santiago", "2025-09-07T04:00Z"),
    ("Antarctica/Troll", "2025-10-26T01:00Z"),  # Two hours.
    ("Pacific/Chatham", "2025-09-27T14:00Z"),  # At 02:45.
    ("Pacific/Apia", "2011-12-30T10:00Z"),  # 30 December never happened.
]
ONE_MINUTE = timedelta(minutes=1)


def random_field(rng, size, likely):
    """Returns the text, the values it covers, and whether it is a wildcard."""
    if rng.random() < 0.35:
        step = rng.choice([1, 1, 2, 7, 20])
        return rng.choice([f"*/{step}", f"0/{step}"]), set(range(0, size, step)), True
    values = {rng.choice(likely) % size for _ in range(rng.randint(1, 3))}
    return ",".join(map(str, values)), values, False


def walk(clock, minutes, hours, weekdays, *, wildcard):
    """The ticks seen by someone who looks at the clock once a minute."""

    def matches(wall):
        return wall.minute in minutes and wall.hour in hours and wall.isoweekday() in weekdays

    if wildcard:
        return [moment for moment, wall in clock[1:] if matches(wall)]
    ticks, reached = [], clock[0][1]
    for moment, wall in clock[1:]:
        due = False
        while reached < wall:
            reached += ONE_MINUTE
            due |= matches(reached)
        if due:
            ticks.append(moment)
    return ticks


@pytest.mark.parametrize(("zone", "when"), CLOCK_CHANGES)
def test_ticks_agree_with_a_minute_by_minute_walk_across_a_clock_change(zone, when):
    rng, change, rules = random.Random(zone + when), instant(when), find_zone(zone)
    start, end = change - DAY, change + DAY
    clock = [
        (moment, datetime.fromtimestamp(moment // SECOND, rules).replace(tzinfo=None))
        for moment in range(start, end + 1, MINUTE)
    ]
    assert clock[1440][1] - clock[1439][1] != ONE_MINUTE, "the clock must change here"
    changing_hour = clock[1439][1].hour

    for _ in range(60):
        minute, minutes, any_minute = random_field(rng, 60, [0, 1, 15, 29, 30, 45, 59])
        hour, hours, any_hour = random_field(rng, 24, range(changing_hour - 1, changing_hour + 3))
        weekdays = rng.sample(range(1, 8), rng.choice([3, 7]))
        text = f"{minute} {hour} * * {','.join(map(str, weekdays))}"
        schedule = cron(text, zone)
        expected = walk(clock, minutes, hours, weekdays, wildcard=any_minute or any_hour)
        assert ticks_between(schedule, start, end) == expected, text

        # The answer must not depend on having come from the tick before.
        nearby = [change + rng.randint(-3 * HOUR, 3 * HOUR) for _ in range(20)]
        for moment in [change - SECOND - 1, change - 1, change, *nearby]:
            if later := expected[bisect_right(expected, moment) :]:
                assert schedule.next_after(moment) == later[0], (text, moment)


def test_ticks_strictly_increase_and_none_is_passed_over():
    rng = random.Random(1)
    days = ["* * ?", "L * ?", "LW 2 ?", "31W * ?", "? * 6#5", "29 2 ?", "? 3,10 1L", "1,L-3W * ?"]
    for _ in range(400):
        time = " ".join(random_field(rng, size, range(size))[0] for size in (60, 60, 24))
        text, zone = f"{time} {rng.choice(days)}", rng.choice(CLOCK_CHANGES)[0]
        schedule, moment = cron(text, zone), rng.randrange(40 * YEAR, 130 * YEAR)
        for _ in range(10):
            tick = schedule.next_after(moment)
            assert tick > moment, (text, zone)
            assert schedule.next_after(rng.randrange(moment, tick)) == tick, (text, zone)
            assert schedule.next_after(tick - 1) == tick, (text, zone)
            moment = tick


@pytest.mark.parametrize("day", [1, 2, 15, 28, 29, 30, 31])
def test_w_picks_the_nearest_weekday_without_leaving_the_month(day):
    calendar = [date(2027, 1, 1) + timedelta(days) for days in range(4 * 365 + 1)]
    expected = []
    for target in (each for each in calendar if each.day == day):
        around = (target + timedelta(days) for days in (0, -1, 1, -2, 2))
        found = next(each for each in around if each.month == target.month and each.weekday() < 5)
        expected.append(instant(f"{found}T12:00Z"))
    start, end = instant("2027-01-01T00:00Z"), instant("2031-01-01T00:00Z")
    assert ticks_between(cron(f"0 0 12 {day}W * ?"), start, end) == expected


def test_the_rarest_day_is_found_across_a_century_without_a_leap_day():
    schedule = cron("0 0 0 ? 2 SUN#5")
    assert schedule.next_after(instant("2088-02-29T00:00Z")) == instant("2128-02-29T00:00Z")


def test_a_cron_whose_times_are_always_skipped_finishes():
    schedule = cron("0 * 2 ? 3 SUN#2", "America/New_York")
    assert schedule.next_after(instant("2027-01-01T00:00Z")) is None


def test_a_cron_whose_years_have_passed_is_accepted_and_finished():
    assert cron("0 0 0 1 1 ? 2020").next_after(instant("2027-01-01T00:00Z")) is None


@pytest.mark.parametrize("text", ["* * * * * ?", "59 23 31 12 *"])
@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])
def test_extreme_moments_do_not_overflow(text, zone):
    assert cron(text, zone).next_after(-(2**63)) >= 0
    assert cron(text, zone).next_after(instant("9999-01-01T00:00Z") - 1) is None
    assert cron(text, zone).next_after(2**63) is None


def test_the_trigger_keeps_apschedulers_contract():
    """It gives the first tick at or after now, and then each tick after the previous one."""
    trigger = CronTrigger(parse_cron("0 * * * *"), find_zone("America/New_York"))
    now = datetime(2025, 11, 2, 5, tzinfo=UTC)
    first = trigger.get_next_fire_time(None, now)
    second = trigger.get_next_fire_time(first, now)
    assert first.isoformat() == "2025-11-02T01:00:00-04:00"
    assert second.isoformat() == "2025-11-02T01:00:00-05:00"
    just_late = trigger.get_next_fire_time(None, now + timedelta(microseconds=1))
    assert just_late.isoformat() == second.isoformat()
