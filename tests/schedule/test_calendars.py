"""Ticks on days off are skipped or moved, and each such day is recorded."""

from datetime import date, datetime, timedelta

import pytest

from tests.schedule.instants import DAY, HOUR, SECOND, YEAR, cron, fixed_rate, instant
from tickwell_scheduler.schedule import Calendar, ScheduleError, first_stop, is_country, plan_ticks

SHANGHAI = "Asia/Shanghai"


def at(text):
    return instant(f"{text}+08:00")


def plan_at(schedule, now):
    return plan_ticks(schedule, first_stop(schedule, now - 1), now=now, until=now)


@pytest.mark.parametrize(
    ("country", "day", "off"),
    [
        ("cn", "2026-02-17", True),
        ("CN", "2026-02-14", False),  # A Saturday, worked to make up for the festival.
        ("CN", "2011-12-31", False),  # The same, for a holiday of the next year.
        ("US", "2021-12-31", True),  # In lieu of a holiday of the next year.
        ("US", "2026-03-31", False),
        ("us-ca", "2026-03-31", True),
        ("SA", "2026-01-09", True),  # The weekend there is Friday and Saturday.
        ("SA", "2026-01-11", False),
        ("", "2026-01-11", False),
    ],
)
def test_a_country_has_its_own_days_off(country, day, off):
    assert Calendar(country).is_off(date.fromisoformat(day)) == off


def test_listed_dates_override_the_country():
    saturday, sunday = date(2026, 2, 14), date(2026, 2, 15)
    calendar = Calendar("CN", frozenset([saturday]), frozenset([sunday]))
    assert calendar.is_off(saturday) and not calendar.is_off(sunday)


def test_only_codes_are_countries():
    assert all(map(is_country, ["CN", "cn", "US-CA", "nz-south canterbury"]))
    assert not any(map(is_country, ["", "China", "USA", "US-", "US-XX", "ZZ", "on-call"]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"country": "Chnia"}, "did you mean CN?"),
        ({"country": "UK"}, "did you mean GB?"),
        ({"country": "us_ca"}, "did you mean US-CA?"),
        ({"country": "GB-XX"}, "use GB or GB-ENG, "),
        ({"country": "CN-BJ"}, "none is known for CN; use CN"),
        ({"country": "??"}, "such as CN, US or US-CA"),
        ({"on_day_off": "prev"}, "did you mean previous?"),
        ({"days_off": frozenset([datetime(2027, 1, 1)])}, "a date with no time"),
        (dict.fromkeys(["days_off", "working_days"], frozenset([date(2027, 1, 1)])), "keep only"),
    ],
)
def test_a_bad_calendar_is_refused(options, message):
    with pytest.raises(ScheduleError, match=message) as refusal:
        Calendar(**options)
    assert refusal.value.field == "calendar"


def test_a_calendar_needs_a_zone_and_is_described_with_it():
    with pytest.raises(ScheduleError, match="zone is missing, and a calendar"):
        fixed_rate(HOUR, calendar=Calendar("CN"))
    schedule = fixed_rate(HOUR, zone=SHANGHAI, calendar=Calendar("cn"))
    assert schedule.describe() == "Every hour, except on days off in CN (Asia/Shanghai)"


@pytest.mark.parametrize(
    ("on_day_off", "end", "tick", "outcome"),
    [
        ("skip", 0, at("2026-06-01T09:00"), ""),
        ("next", 0, at("2026-05-06T09:00"), ", so its ticks moved to 2026-05-06"),
        ("previous", 0, at("2026-04-30T09:00"), ", so its ticks moved to 2026-04-30"),
        (
            "next",
            at("2026-05-03T00:00"),
            None,
            ", and its ticks cannot move to 2026-05-06, which is after the schedule's end",
        ),
    ],
)
def test_a_day_off_is_recorded_when_its_first_tick_comes(on_day_off, end, tick, outcome):
    schedule = cron(
        "0 9,17 1 * *", SHANGHAI, end=end, calendar=Calendar("CN", on_day_off=on_day_off)
    )
    first, last = at("2026-05-01T09:00"), at("2026-05-01T17:00")
    assert schedule.next_after(at("2026-04-15T00:00")) == tick
    assert not plan_at(schedule, first - 1).days_off
    sentence = f"2026-05-01 is a day off in CN (Labor Day){outcome}."
    assert plan_at(schedule, first).days_off == [(first, last, sentence)]


@pytest.mark.parametrize("on_day_off", ["skip", "next", "previous"])
def test_a_month_off_is_one_record_a_day_however_dense_the_ticks(on_day_off):
    july = frozenset(date(2027, 7, 1) + timedelta(days) for days in range(31))
    schedule = cron("* * * * * ?", SHANGHAI, calendar=Calendar("", july, on_day_off=on_day_off))
    back = at("2027-08-01T00:00")
    plan = plan_ticks(schedule, at("2027-07-01T00:00"), now=back, until=back + SECOND)
    assert (len(plan.days_off), plan.missed, plan.ticks) == (31, None, [back, back + SECOND])


def test_a_schedule_that_names_only_days_off_never_runs_and_its_plans_stay_small():
    sundays = cron("0 9 * * SUN", calendar=Calendar("US"))
    first = instant("2027-01-03T09:00Z")
    assert sundays.next_after(first - DAY) is None
    plan = plan_ticks(sundays, first, now=first + 50 * YEAR, until=first + 50 * YEAR)
    assert (plan.ticks, len(plan.days_off), plan.next_tick) == ([], 100, first + 700 * DAY)


def test_a_moved_tick_is_dropped_if_its_day_off_has_since_become_a_working_day():
    schedule = cron("0 9 1 * *", SHANGHAI, calendar=Calendar(on_day_off="next"))
    stale = at("2026-05-06T09:00")
    plan = plan_ticks(schedule, stale, now=stale, until=stale)
    assert (plan.ticks, plan.next_tick) == ([], at("2026-06-01T09:00"))
