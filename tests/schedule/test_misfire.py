"""Overdue ticks get one run between them, and every tick is accounted for."""

import random

import pytest

from tests.schedule.instants import (
    DAY,
    HOUR,
    MINUTE,
    SECOND,
    YEAR,
    cron,
    fixed_rate,
    instant,
    ticks_between,
)
from tickwell_scheduler.schedule import Misfire, ScheduleError, TickPlan, plan_ticks

START = instant("2027-03-01T00:00Z")
HOURLY = cron("@hourly")


def plan_at(schedule, now):
    return plan_ticks(schedule, START, now=now, until=now)


def test_nothing_is_planned_before_the_next_tick():
    assert plan_at(HOURLY, START - 1) == TickPlan([], None, START)


def test_ticks_through_until_are_planned_ahead():
    plan = plan_ticks(fixed_rate(SECOND), START, now=START - 1, until=START + SECOND)
    assert plan == TickPlan([START, START + SECOND], None, START + 2 * SECOND)


def test_a_tick_misfires_only_when_it_is_more_than_the_grace_late():
    schedule = cron("* * * * *")
    assert plan_at(schedule, START + MINUTE).ticks == [START, START + MINUTE]
    assert plan_at(schedule, START + MINUTE + 1).ticks == [START + MINUTE]


def test_a_single_misfire_runs_and_nothing_is_missed():
    assert plan_at(HOURLY, START + 30 * MINUTE) == TickPlan([START], None, START + HOUR, 1)


def test_only_the_latest_of_several_misfires_runs():
    plan = plan_at(HOURLY, START + 5 * HOUR + 30 * MINUTE)
    assert plan == TickPlan([START + 5 * HOUR], (START, START + 4 * HOUR), START + 6 * HOUR, 1)


def test_no_misfire_runs_when_a_tick_within_grace_is_due():
    plan = plan_at(HOURLY, START + 5 * HOUR + SECOND)
    assert plan == TickPlan([START + 5 * HOUR], (START, START + 4 * HOUR), START + 6 * HOUR)


def test_a_missed_single_instant_runs_once_and_finishes():
    assert plan_at(cron("0 0 0 1 3 ? 2027"), START + YEAR) == TickPlan(
        [START], None, None, made_up=1
    )


@pytest.mark.parametrize("schedule", [cron("* * * * * ?"), cron("* * 0 * * ?"), fixed_rate(SECOND)])
def test_decades_of_missed_ticks_take_few_steps(schedule):
    questions = []

    class Counted:
        def next_after(self, moment):
            questions.append(moment)
            return schedule.next_after(moment)

    assert plan_at(Counted(), START + 50 * YEAR + 12 * HOUR).missed[0] == START
    assert len(questions) < 200


def test_every_tick_is_run_or_missed_or_still_to_come():
    rng = random.Random(4)
    fold = instant("2025-11-02T06:00Z")
    texts = ["*/7 * * * * ?", "*/20 1 * * *", "30 1 * * *", "1-5 0/9 * * * ?", "0 0 1 2 11 ? 2025"]
    schedules = [cron(text, "America/New_York") for text in texts]
    schedules += [fixed_rate(every) for every in (3_333_333, MINUTE, HOUR)]
    for _ in range(600):
        schedule = rng.choice(schedules)
        first = schedule.next_after(fold - HOUR - rng.randrange(1, HOUR))
        now = first + rng.randrange(-MINUTE, rng.choice([2 * MINUTE, HOUR, DAY // 8]))
        now -= now % rng.choice([1, SECOND, MINUTE])  # Often exactly on a boundary.
        until, grace = now + rng.choice([0, 20_000, MINUTE]), rng.choice([0, SECOND, MINUTE])

        plan = plan_ticks(schedule, first, now=now, until=until, misfire=Misfire(grace=grace))

        ticks = ticks_between(schedule, first - 1, until)
        misfired = [tick for tick in ticks if now - tick > grace]
        one_is_due_in_grace = any(0 <= now - tick <= grace for tick in ticks)
        missed = misfired if one_is_due_in_grace else misfired[:-1]
        assert plan.missed == ((missed[0], missed[-1]) if missed else None)
        assert plan.ticks == ticks[len(missed) :]
        assert plan.next_tick == (schedule.next_after(until) if ticks else first)


def test_skip_makes_nothing_up():
    now = START + 2 * HOUR + 30 * MINUTE
    plan = plan_ticks(HOURLY, START, now=now, until=now, misfire=Misfire("skip"))
    assert plan == TickPlan([], (START, START + 2 * HOUR), START + 3 * HOUR)


def test_all_makes_up_the_latest_ticks_up_to_its_cap():
    now = START + 5 * HOUR
    plan = plan_ticks(HOURLY, START, now=now, until=now, misfire=Misfire("all", cap=2))
    ticks = [START + 3 * HOUR, START + 4 * HOUR, now]
    assert plan == TickPlan(ticks, (START, START + 2 * HOUR), now + HOUR, made_up=2)


def test_a_full_plan_leaves_the_rest_to_the_next():
    now = START + HOUR
    plan = plan_ticks(fixed_rate(100_000), START, now=now, until=now, misfire=Misfire(grace=DAY))
    assert (len(plan.ticks), plan.missed, plan.next_tick) == (1000, None, START + 100 * SECOND)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"policy": "onse"}, "'onse' is unknown; did you mean once?"),
        ({"cap": 1001}, "cap is 1,001; use 1 to 1,000"),
        ({"cap": 0}, "cap is 0"),
        ({"grace": -SECOND}, "grace is minus 1 second; use 0 or more"),
    ],
)
def test_a_bad_policy_is_refused(options, message):
    with pytest.raises(ScheduleError, match=message):
        Misfire(**options)
