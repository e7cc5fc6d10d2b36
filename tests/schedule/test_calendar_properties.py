"""Random calendars around clock changes, against a model that moves each tick by itself."""

import random
from datetime import date, datetime, time, timedelta

from tests.schedule.instants import DAY, HOUR, MINUTE, SECOND, instant, ticks_between
from tickwell_scheduler.schedule import Calendar, Misfire, first_stop, parse_schedule, plan_ticks
from tickwell_scheduler.schedule.zones import find_zone

CLOCK_CHANGES = [
    ("America/New_York", date(2026, 3, 8)),
    ("America/New_York", date(2026, 11, 1)),
    ("America/Havana", date(2026, 3, 8)),  # The gap opens the day.
    ("America/Nuuk", date(2026, 3, 28)),  # The gap closes the day.
    ("America/Santiago", date(2026, 4, 4)),  # The fold closes the day.
    ("Australia/Lord_Howe", date(2026, 10, 4)),
]
CRONS = ["30 2 * * *", "*/30 0-2,23 * * *", "15 0,1,23 * * SAT,SUN", "0 9 */3 * *", "20 2,3 * * *"]
PERIODS = [3 * HOUR, 157 * MINUTE, DAY, 31 * HOUR]


def random_case(rng):
    """A schedule, its plain ticks on days off, its effective ticks, and a moment before all."""
    name, change = rng.choice(CLOCK_CHANGES)
    zone, middle = find_zone(name), instant(f"{change}T00:00Z")
    off = frozenset(change + timedelta(n) for n in range(-7, 8) if rng.random() < 0.55)
    calendar = Calendar(days_off=off, on_day_off=rng.choice(["skip", "next", "previous"]))
    start, end = (middle + sign * rng.randrange(24, 150) * HOUR for sign in (-1, 1))
    text, every = rng.choice([(rng.choice(CRONS), 0), ("", rng.choice(PERIODS))])
    options = {"cron": text, "every": every, "zone": name, "anchor": 0, "start": start, "end": end}

    on_days_off, effective = [], set()
    for tick in ticks_between(parse_schedule(**options), 0, end):
        reading = datetime.fromtimestamp(tick // SECOND, zone)
        if reading.date() not in off:
            effective.add(tick)
            continue
        on_days_off.append(tick)
        if calendar.on_day_off != "skip":
            effective.add(moved(reading, off, 1 if calendar.on_day_off == "next" else -1))
    effective = sorted(tick for tick in effective if start <= tick <= end)
    return parse_schedule(**options, calendar=calendar), on_days_off, effective, start - 3 * DAY


def moved(reading, off, step):
    reading = reading.replace(fold=0)
    while reading.date() in off:
        reading += timedelta(step)
    day = reading.date()
    while reading.timestamp() > reading.replace(fold=1).timestamp():  # In a gap.
        reading += timedelta(minutes=1)
    if reading.date() != day:
        return (
            int(datetime.combine(reading.date(), time(), reading.tzinfo).timestamp() - 1) * SECOND
        )
    return int(reading.timestamp()) * SECOND


def test_effective_ticks_match_the_model():
    rng = random.Random(5)
    for _ in range(300):
        schedule, _, effective, before = random_case(rng)
        assert ticks_between(schedule, before, before + 30 * DAY) == effective
        for moment in (before + rng.randrange(16 * DAY) for _ in range(5)):
            assert schedule.next_after(moment) == next((t for t in effective if t > moment), None)


def test_every_tick_is_accounted_for_once_over_any_sequence_of_plans(monkeypatch):
    rng = random.Random(6)
    for _ in range(300):
        monkeypatch.setattr("tickwell_scheduler.schedule.misfire.MOST_TICKS", rng.choice([5, 1000]))
        monkeypatch.setattr(
            "tickwell_scheduler.schedule.misfire.MOST_DAYS_OFF", rng.choice([1, 100])
        )
        schedule, on_days_off, effective, now = random_case(rng)
        policy = rng.choice(["once", "skip", "all"])
        misfire = Misfire(policy, rng.choice([0, MINUTE, DAY]), cap=rng.randint(1, 5))
        most_made_up = {"once": 1, "skip": 0, "all": misfire.cap}[policy]
        ran, missed, days_off = [], [], []
        stop = first_stop(schedule, now)
        while stop is not None:
            now = max(now, stop + rng.choice([-1, 0, 0, MINUTE, HOUR, rng.randrange(6 * DAY)]))
            until = now + rng.choice([0, SECOND, HOUR])
            plan = plan_ticks(schedule, stop, now=now, until=until, misfire=misfire)

            misfired = [tick for tick in effective if stop <= tick < now - misfire.grace]
            assert plan.ticks[: plan.made_up] == [tick for tick in plan.ticks if tick in misfired]
            assert plan.made_up <= most_made_up
            if plan.missed:
                spared = sum(tick > plan.missed[1] for tick in misfired)
                assert spared == most_made_up or (policy, spared) == ("once", 0)
                assert set(plan.missed) <= set(misfired)
                missed.append(plan.missed)
            assert all(t <= until for t in plan.ticks + [first for first, _, _ in plan.days_off])
            ran += plan.ticks
            days_off += plan.days_off
            stop = plan.next_tick

        assert set(ran) <= set(effective)
        assert len({sentence[:10] for _, _, sentence in days_off}) == len(days_off)
        assert all({first, last} <= set(on_days_off) for first, last, _ in days_off)
        for tick in effective + on_days_off:
            records = sum(record[0] <= tick <= record[1] for record in missed + days_off)
            assert ran.count(tick) + records == 1
