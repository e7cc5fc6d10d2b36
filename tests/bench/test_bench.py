"""The benchmark still runs, and would not report a figure for work that was done wrongly."""

from xml.etree import ElementTree

import pytest

from bench import report
from bench.databases import Databases
from bench.results import Results
from bench.scenarios import burst
from bench.scenarios.scenario import Options
from bench.stamps import Stamp, checked_lateness
from bench.systems.tickwell import Tickwell
from bench.table import Table
from bench.targets import BEST_PEER, Target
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


@pytest.mark.parametrize(
    ("target", "met"),
    [
        (Target("ms", "at most", 2), True),
        (Target("ms", "at most", 2, every_sample=True), False),
        (Target("ms", "at least", 3), False),
        (Target("ms", "at most", 0.1, "slow"), True),
        (Target("ms", "at most", 0.1, BEST_PEER), False),
        (Target("ms", "at least", 0.5, BEST_PEER), False),
        (Target("ms", "at most", 1, "absent"), None),
    ],
)
def test_a_target_is_judged_on_the_median_unless_it_says_otherwise(target, met):
    assert target.judge([1, 2, 9], {"quick": [4], "slow": [30, 40]}).met is met


def test_results_of_separate_invocations_make_one_page(tmp_path):
    results, page = Results(tmp_path / "results.json"), tmp_path / "page.md"
    for name, rate in (("burst", 100), ("burst-defaults", 500), ("burst", 3000)):
        targets = [Target("runs/s", "at least", 2, "A & B")]
        table = Table(f"{name}: some runs", ["Tickwell", "A & B"], targets=targets)
        table.add("runs/s", "Tickwell", rate)
        table.add("runs/s", "A & B", 1000)
        results.save({name: {**table.as_json(), "in_full": True, "machine": {"Date": "today"}}})
    page.write_text(f"Before\n{report.BEGIN}\nstale\n{report.END}\nAfter\n")

    report.main([f"--json={results.path}", f"--into={page}"], standalone_mode=False)

    text = page.read_text()
    assert text.startswith("Before") and text.endswith("After\n") and "stale" not in text
    assert "| 3,000, 3 × A & B at 1,000 | at least 2 × A & B | met |" in text
    assert "| 500, 0.5 × A & B at 1,000 | at least 2 × A & B | MISSED |" in text
    chart = ElementTree.parse(tmp_path / report.CHART)
    assert {"A & B", "3,000", "500"} <= {element.text for element in chart.iter()}
