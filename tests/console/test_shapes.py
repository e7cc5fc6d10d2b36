"""Times, diffs, charts and graphs."""

import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tickwell.errors import InvalidInput
from tickwell.v1.insight_pb2 import GraphJob
from tickwell.values.instants import DAY, HOUR, MINUTE, SECOND
from tickwell_admin.console import charts, job_graph, times
from tickwell_admin.line_diff import diff

quick = settings(max_examples=60, derandomize=True, deadline=None)
ZONES = ["UTC", "Asia/Shanghai", "America/St_Johns", "Asia/Kathmandu", "Europe/Berlin"]


@pytest.fixture(scope="module")
def viewing_from(flask_app):
    return lambda zone: flask_app.test_request_context(headers={"Cookie": f"tickwell_zone={zone}"})


@quick
@given(st.integers(1, 4_000_000_000), st.sampled_from(ZONES), st.sampled_from(ZONES))
def test_a_shown_time_means_the_same_when_pasted_in_any_zone(viewing_from, second, mine, theirs):
    with viewing_from(mine):
        text = times.moment_text(second * SECOND)
    with viewing_from(theirs):
        assert times.parse_time("at", text) == second * SECOND


def test_times_as_people_type_them(viewing_from):
    with viewing_from("Asia/Shanghai"):
        assert times.parse_time("at", "1970-01-02") == 16 * HOUR
        assert times.parse_time("at", " 1970/01/02 09:30 Europe/London") == DAY + 8.5 * HOUR
        assert times.parse_time("at", "2 Days Ago") == times.now_us() - 2 * DAY
        assert times.parse_due("at", "1h 30m") == times.now_us() + 90 * MINUTE
        for text in ("", "soon", "2030-02-30", "9999-12-31 23:59 UTC", "1" * 10_000 + "!"):
            with pytest.raises(InvalidInput):
                times.parse_due("at", text)


@pytest.mark.parametrize(
    ("us", "text"),
    [
        (0, "0s"),
        (12_340, "12.3ms"),
        (999_999, "1s"),
        (2_540_000, "2.5s"),
        (90 * SECOND, "1m 30s"),
        (HOUR + SECOND, "1h"),
        (3 * DAY + 4 * HOUR + MINUTE, "3d 4h"),
    ],
)
def test_durations(viewing_from, us, text):
    with viewing_from("../../etc/passwd"):
        assert times.duration(us) == text and str(times.zone()) == "UTC"


@quick
@given(*[st.lists(st.sampled_from("abc"), max_size=25)] * 2)
def test_a_diff_turns_one_text_into_the_other(old, new):
    lines = diff("\n".join(old), "\n".join(new))
    removed = {line.old for line in lines if line.sign == "-"}
    rebuilt = [text for number, text in enumerate(old, 1) if number not in removed]
    for line in lines:
        if line.sign == "+":
            rebuilt.insert(line.new - 1, line.text)
    assert rebuilt == new


def test_the_diff_of_the_largest_scripts_is_quick():
    began = time.process_time()
    lines = diff("a\nb\n" * 60_000, "b\nc\na\n" * 40_000)
    assert len(lines) > 100_000 and time.process_time() - began < 3


@quick
@given(st.lists(st.tuples(st.integers(0, 10**9), st.integers(0, 3)), max_size=5))
def test_every_bar_fits_its_chart_and_can_be_seen(counts):
    columns = [charts.Column([("good", good), ("bad", bad)], "") for good, bad in counts]
    chart = charts.count_chart(columns, [])
    for column, values in zip(columns, counts, strict=True):
        assert sum(values) <= chart.top
        bars = chart.bars(column)
        assert len(bars) == sum(map(bool, values))
        assert all(top >= 0 and height >= 2 and top + height < 100.2 for _, top, height in bars)


def test_a_graph_has_a_column_for_each_depth_and_no_box_on_another():
    parents = {"a": [], "b": ["a"], "c": ["a"], "d": ["a", "b", "c"]}
    jobs = [GraphJob(name=n, parents=p, depth=min(len(p), 2)) for n, p in parents.items()]
    graph = job_graph.lay_out(jobs)
    places = {job.name: (x, y) for job, x, y in graph.boxes}
    assert places["a"][0] < places["b"][0] == places["c"][0] < places["d"][0]
    assert abs(places["b"][1] - places["c"][1]) > job_graph.HEIGHT and len(graph.arrows) == 5
