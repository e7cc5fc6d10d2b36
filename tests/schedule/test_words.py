"""Descriptions say what a schedule really does."""

import subprocess
import sys

import pytest

from tests.schedule.instants import HOUR, MINUTE, SECOND, cron, fixed_rate


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("0 9 * * 1", "At 09:00, on Monday"),
        ("0 0 9 ? * 1", "At 09:00, on Sunday"),
        ("0 9 * * 7", "At 09:00, on Sunday"),
        ("0 0 9 ? * 7", "At 09:00, on Saturday"),
        ("0 0 9 ? * 2-6", "At 09:00, on Monday through Friday"),
        ("0 0 9 ? * 6#3", "At 09:00, on the third Friday of the month"),
        ("0 0 9 L-3W * ?", "At 09:00, on the weekday nearest the last day but 3 of the month"),
        ("0 9 13 * 5", "At 09:00, on day 13 of the month, and also on Friday"),
        ("0 9 1-7 * */7", "At 09:00, on days 1 through 7 of the month if it is Sunday"),
        ("0 9 1-31 * 5", "At 09:00"),
        ("0 0 */10 * *", "At 00:00, on days 1, 11, 21 and 31 of the month"),
        ("5 4 3 2 1 ? 2030", "At 03:04:05, on day 2 of the month, in January, in 2030"),
        ("*/90 * * * *", "Every hour"),
        ("*/45 * * * *", "At 0 and 45 minutes past the hour"),
        ("0 */5 * * *", "At 00:00, 05:00, 10:00, 15:00 and 20:00"),
        ("0 */36 * * *", "At 00:00"),
        ("*/5 14,18 * * *", "Every 5 minutes, at 14:00 through 14:59 and 18:00 through 18:59"),
    ],
)
def test_a_cron_is_described_by_what_it_does_and_names_its_zone(text, words):
    assert cron(text, "Asia/Tokyo").describe() == f"{words} (Asia/Tokyo)"


def test_a_zone_that_makes_no_difference_is_left_out():
    assert cron("*/5 * * * *", "Asia/Tokyo").describe() == "Every 5 minutes"


@pytest.mark.parametrize(
    ("every", "words"),
    [
        (10 * SECOND, "Every 10 seconds"),
        (250_000, "Every 0.25 seconds"),
        (HOUR, "Every hour"),
        (HOUR + 30 * MINUTE, "Every 1 hour 30 minutes"),
    ],
)
def test_a_fixed_rate_is_described_exactly(every, words):
    assert fixed_rate(every).describe() == words


def test_a_cron_is_still_described_when_the_library_fails(monkeypatch):
    monkeypatch.setattr("tickwell_scheduler.schedule.words.get_description", None)
    assert cron("*/5 * * * *").describe() == "At second 0, minute */5, hour *"


def test_the_library_is_not_loaded_until_words_are_wanted():
    check = "import sys, tickwell_scheduler.schedule; assert 'cron_descriptor' not in sys.modules"
    subprocess.run([sys.executable, "-c", check], check=True)
