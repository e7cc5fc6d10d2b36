"""Schedules that could meet are never said not to."""

import random

import pytest

from tests.schedule.instants import DAY, HOUR, MINUTE, SECOND, YEAR, cron, fixed_rate, instant
from tickwell_scheduler.schedule import Calendar, ever_coincide

NOW = instant("2027-03-01T00:00Z")


@pytest.mark.parametrize("zone", ["UTC", "America/New_York"])
@pytest.mark.parametrize(
    ("texts", "meet"),
    [
        (["0 2 * * *", "0 3 * * *"], False),
        (["0 * * * *", "30 * * * *"], False),
        (["0 * * * * ?", "30 * * * * ?"], False),
        (["0 2 * * MON", "0 2 * * TUE"], False),
        (["* * * * MON", "* * * * TUE"], False),
        (["0 1,2 * * *", "0 2,3 * * *", "0 1,3 * * *"], False),
        (["0 0 2 * * ? 2026", "0 2 * * *"], False),
        (["0 2 * * *", "*/5 * * * *"], True),
        (["0 2 29 2 *", "0 2 * * MON"], True),
        (["0 0 2 * * ? 2150", "0 2 * * MON"], True),
        (["0 2 * * *"], True),
    ],
)
def test_crons_in_one_zone(texts, meet, zone):
    assert ever_coincide([cron(text, zone) for text in texts], NOW) == meet


def test_crons_in_different_zones():
    assert ever_coincide([cron("0 2 * * *"), cron("0 10 * * *", "Asia/Shanghai")], NOW)
    assert ever_coincide([cron("0 * * * *"), cron("30 * * * *", "Asia/Kolkata")], NOW)
    assert not ever_coincide([cron("0 2 * * *"), cron("0 2 * * *", "Asia/Shanghai")], NOW)


def test_fixed_rates_out_of_step():
    late = fixed_rate(MINUTE, NOW + 17 * SECOND)
    assert not ever_coincide([late, fixed_rate(HOUR, NOW)], NOW)
    assert not ever_coincide([late, cron("* * * * *")], NOW)
    assert ever_coincide([late, cron("17 0 9 * * ?")], NOW)


def test_fixed_rates_meet_exactly_when_their_ticks_do():
    rng = random.Random(7)
    for _ in range(200):
        end = NOW + rng.randrange(20, 500) * SECOND
        rates = [(NOW + rng.randrange(9) * SECOND, rng.randint(1, 12) * SECOND) for _ in range(3)]
        common = set.intersection(*(set(range(start, end + 1, every)) for start, every in rates))
        schedules = [fixed_rate(every, start=start, end=end) for start, every in rates]
        assert ever_coincide(schedules, NOW - 1) == bool(common)


def test_bounds_and_calendars_count():
    assert not ever_coincide([cron("@daily", end=NOW + DAY), cron("@daily", start=NOW + YEAR)], NOW)
    mondays, moving = cron("0 0 * * MON"), Calendar("US", on_day_off="next")
    assert ever_coincide([mondays, cron("0 0 * * SUN", calendar=moving)], NOW)
    sundays = fixed_rate(7 * DAY, NOW - DAY, "UTC", calendar=moving)
    assert ever_coincide([fixed_rate(7 * DAY, NOW), sundays], NOW)
    assert not ever_coincide([cron("0 0 * * SUN"), cron("@daily", calendar=Calendar("US"))], NOW)


def test_a_search_that_is_cut_short_gives_the_benefit_of_the_doubt():
    assert ever_coincide([cron("0 * * * *"), cron("30 * * * *", "Asia/Shanghai")], NOW)
