"""A job's offset never changes, and jobs are spread evenly."""

from collections import Counter

from tests.schedule.instants import HOUR, MINUTE
from tickwell_scheduler.schedule import stable_offset


def test_the_offset_is_the_same_in_every_release():
    assert stable_offset("shop", "backup", HOUR) == 3_327_310_413
    assert stable_offset("sho", "pbackup", HOUR) != stable_offset("shop", "backup", HOUR)
    assert stable_offset("shop", "backup", 0) == 0


def test_similar_names_are_spread_evenly():
    minutes = Counter(stable_offset("shop", f"job{n}", 10 * MINUTE) // MINUTE for n in range(5000))
    assert sorted(minutes) == list(range(10))
    assert all(420 < count < 580 for count in minutes.values())
