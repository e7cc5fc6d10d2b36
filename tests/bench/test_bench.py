"""The benchmark still runs, and would not report a figure for work that was done wrongly."""

import pytest

from bench.databases import Databases
from bench.scenarios import burst
from bench.scenarios.scenario import Options
from bench.stamps import Stamp, checked_lateness
from bench.systems.tickwell import Tickwell
from bench.work import InvalidTrial, all_at_once


def test_a_tiny_burst_is_measured():
    options = Options([Tickwell], repeat=1, database="sqlite", runs=50, idle_seconds=0)
    with Databases() as databases:
        table = burst.SCENARIOS[0].measure(databases, options)

    assert len(table.rows["runs/s"]["Tickwell"]) == 1
    assert table.as_text().startswith("burst: 50 runs due at once")


@pytest.mark.parametrize(
    ("stamps", "complaint"),
    [
        ([(0, 100), (1, 100), (1, 105)], "1 started more than once, such as number 1"),
        ([(0, 100), (0, 105)], "1 never started, such as number 1"),
        ([(0, 99), (1, 100)], "1 started early, such as number 0"),
        ([(0, 100), (1, 100), (2, 100)], "1 started without being submitted"),
    ],
)
def test_each_run_must_start_once_and_not_early(stamps, complaint):
    with pytest.raises(InvalidTrial, match=complaint):
        checked_lateness(all_at_once(2, due=100), [Stamp(*stamp) for stamp in stamps])
