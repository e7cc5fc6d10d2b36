"""A dispatch's delay on its way is made up for, and never by more than it was."""

import random

import pytest

from tickwell.executor.transit import MEMORY_US, Transit


def test_a_slow_dispatch_counts_as_read_when_a_quick_one_would_have_been():
    transit = Transit()
    assert transit.delay_us(sent_us=0, read_us=7_000_300) == 0
    assert transit.delay_us(sent_us=5_000, read_us=7_008_300) == 3_000 - 8
    assert transit.delay_us(sent_us=10_000, read_us=7_010_200) == 0


def test_a_quick_dispatch_is_soon_forgotten():
    transit = Transit()
    transit.delay_us(sent_us=0, read_us=0)
    assert transit.delay_us(sent_us=MEMORY_US, read_us=MEMORY_US + 3_000) == 0


@pytest.mark.parametrize("pace", [0.999, 1, 1.001])
def test_no_start_is_early_while_the_clocks_drift_apart(pace):
    luck, transit = random.Random(pace), Transit()
    offset, sent, read, made_up = luck.randrange(-(2**50), 2**50), 0, 0, 0
    for _ in range(5000):
        sent += luck.choice([1, 100, 6_000, 40_000, 200_000])
        read = max(read, sent + luck.choice([0, 0, 300, 2_000, 80_000]))
        delay = transit.delay_us(sent, int(read * pace) + offset)
        assert 0 <= delay <= (read - sent) * pace + 2
        made_up += delay > 0
    assert made_up > 500
