"""The specification: every case in cron-cases.jsonl."""

import json
from pathlib import Path

import pytest

from tests.schedule.instants import cron, instant
from tickwell_scheduler.schedule import ScheduleError

LINES = Path(__file__).with_name("cron-cases.jsonl").read_text(encoding="utf-8").splitlines()
CASES = [json.loads(line) for line in LINES]
ACCEPTED = [case for case in CASES if "next" in case]
REFUSED = [case for case in CASES if "refuse" in case]
TICKS_PER_CASE = 5


@pytest.mark.parametrize("case", ACCEPTED, ids=lambda case: f"{case['feature']}: {case['cron']}")
def test_cron_gives_the_listed_ticks(case):
    """A case that lists fewer than five ticks must then finish."""
    schedule = cron(case["cron"], case["zone"])
    ticks, tick = [], instant(case["after"])
    while len(ticks) < TICKS_PER_CASE and (tick := schedule.next_after(tick)) is not None:
        ticks.append(tick)
    assert ticks == [instant(text) for text in case["next"]]


@pytest.mark.parametrize("case", REFUSED, ids=lambda case: case["refuse"])
def test_cron_is_refused_by_name(case):
    with pytest.raises(ScheduleError) as refusal:
        cron(case["cron"], "UTC")
    assert refusal.value.field == "cron"
    assert str(refusal.value).startswith(f"cron {case['cron']!r}: ")
