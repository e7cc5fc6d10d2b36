import random
from datetime import timedelta

import pytest

from tickwell.values.durations import format_duration, parse_duration
from tickwell.values.limits import FURTHEST_US


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        ("1h30m", 5400),
        ("1H30M", 5400),
        ("90s", 90),
        (" 90 ", 90),
        ("1.5h", 5400),
        (".5s", 0.5),
        ("2 days", 172_800),
        ("30 min", 1800),
        ("1 hour, 2 minutes and 3 seconds", 3723),
        ("500ms", 0.5),
        ("+1w", 604_800),
        (0, 0),
        (0.1, 0.1),
        (timedelta(minutes=2), 120),
    ],
)
def test_reads_what_people_type(value, seconds):
    assert parse_duration(value) == round(seconds * 1e6)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        *[(each, "not a duration") for each in (True, None, float("nan"), "", "h", "1h30", "1,5h")],
        *[(each, "100 years") for each in (float("inf"), 10**400, "9" * 25, timedelta.max)],
        *[(each, "negative") for each in (-1, "-5m", timedelta(seconds=-1))],
        ("2 months", "no fixed length"),
        ("1M", "minutes or months"),
        ("3 fortnights", "unknown unit 'fortnights'"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_refuses_the_rest(value, message):
    with pytest.raises(ValueError, match=message):
        parse_duration(value)


def test_formatting_loses_nothing():
    chance = random.Random(1)
    for _ in range(2000):
        us = chance.randrange(min(10 ** chance.randrange(1, 17), FURTHEST_US))
        us -= us % 10 ** chance.randrange(8)
        assert parse_duration(format_duration(us)) == us
    assert [format_duration(us) for us in (0, 1500, 10**7, 54 * 10**8)] == [
        "0s",
        "1.5ms",
        "10s",
        "1h30m",
    ]


def test_any_text_is_read_or_refused():
    chance = random.Random(2)
    read = 0
    for _ in range(5000):
        text = "".join(chance.choices("0123456789..  -+,hmsdwe²٣_", k=chance.randrange(8)))
        try:
            assert 0 <= parse_duration(text) <= FURTHEST_US
            read += 1
        except ValueError as error:
            assert repr(text) in str(error)
    assert read > 100
