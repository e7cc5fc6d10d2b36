"""Ticks lie from the start through the end."""

import pytest

from tests.schedule.instants import DAY, HOUR, MINUTE, cron, fixed_rate, instant, ticks_between
from tickwell_scheduler.schedule import ScheduleError

START = instant("2027-03-01T00:00Z")


def test_both_bounds_are_included():
    schedule = cron("@hourly", start=START, end=START + HOUR)
    assert ticks_between(schedule, 0, START + DAY) == [START, START + HOUR]
    assert schedule.next_after(START + HOUR) is None


def test_a_fixed_rate_counts_from_its_start_whenever_it_was_set():
    schedule = fixed_rate(HOUR, anchor=START + 7 * MINUTE, start=START + 5)
    assert ticks_between(schedule, 0, START + 2 * HOUR) == [START + 5, START + HOUR + 5]


def test_the_description_has_the_bounds():
    assert fixed_rate(HOUR, end=START).describe() == "Every hour, through 2027-03-01 00:00 UTC"
    assert cron("0 2 * * *", "Asia/Tokyo", start=START).describe() == (
        "At 02:00 (Asia/Tokyo), from 2027-03-01 09:00 Asia/Tokyo"
    )


@pytest.mark.parametrize(
    ("field", "bounds"),
    [
        ("end", {"start": START, "end": START - 1}),
        ("start", {"start": -1}),
        ("end", {"end": 2**63}),
    ],
)
def test_bad_bounds_are_refused(field, bounds):
    with pytest.raises(ScheduleError, match=f"^{field} ") as refusal:
        cron("@hourly", **bounds)
    assert refusal.value.field == field
