"""Fixed delays, bounds, jitter, calendars and backfills."""

from datetime import UTC, datetime, timedelta

from tests.node.shop import HOUR, MS, SECOND, Shop, refused
from tests.node.test_schedules import ALLOW, FAST, NIGHTLY, STEP
from tests.waiting import wait_until
from tickwell.v1 import types_pb2 as pb
from tickwell.values.instants import from_us, now_us, to_us

DELAYED = {"schedule": {"fixed_delay_us": 150 * MS}, "retry": {"attempts": 2, "delays_us": [MS]}}


def test_a_fixed_delay_counts_from_the_end_of_each_run_however_it_ends(shop):
    executor = shop.executor({"job": DELAYED})
    first = executor.take()
    shop.pause()
    shop.resume()
    executor.finish(first, pb.OUTCOME_FAILED)
    retry = executor.take()
    assert (retry.run_id, shop.job().next_tick_at_us) == (first.run_id, 0)
    executor.finish(retry)
    second = executor.take()
    assert second.due_at_us >= shop.get(first).ended_at_us + 150 * MS
    shop.cancel(second, kill=True)
    executor.finish(second, pb.OUTCOME_KILLED)
    assert executor.take().due_at_us >= shop.get(second).ended_at_us + 150 * MS
    assert len(shop.runs()) == 3
    assert shop.job().schedule_words == "150ms after each run ends"


def test_a_fixed_delay_goes_on_after_a_trigger_was_in_its_way_and_after_a_restart(own_node):
    with Shop(own_node) as shop:
        triggered = shop.submit()
        executor = shop.executor({"job": DELAYED})
        start = executor.take()
        assert start.run_id == triggered.run_id
        wait_until(lambda: shop.runs(states=[pb.RUN_STATE_SKIPPED]))
        executor.finish(start)
        tick = executor.take()
        shop.restart_node()
        executor.finish(tick)
        assert executor.take().due_at_us >= shop.get(tick).ended_at_us + 150 * MS


def test_ticks_stay_between_start_and_end_and_carry_the_jobs_arguments(lite):
    start = now_us() + 2 * SECOND
    bounds = {"start_at_us": start, "end_at_us": start + 2 * STEP, "arguments_json": '{"a":1}'}
    executor = lite.executor({"job": {**FAST, **bounds}})
    starts = executor.take(3)
    assert [(s.due_at_us - start, s.arguments_json) for s in starts] == [
        (n * STEP, '{"a":1}') for n in range(3)
    ]
    assert (lite.job().next_tick_at_us, len(lite.runs())) == (0, 3)


def test_jitter_is_the_same_for_each_tick_and_differs_between_jobs(lite):
    definition = {"schedule": {"every_us": 500 * MS}, "jitter_us": 400 * MS, **ALLOW}
    for number in range(6):
        lite.edit(f"job{number}", **definition)
    wait_until(lambda: len(lite.runs()) >= 12)
    offsets = {(run.job, run.next_attempt_at_us - run.due_at_us) for run in lite.runs()}
    assert len(offsets) == len({job for job, _ in offsets}) == len({each for _, each in offsets})
    assert all(0 <= offset < 400 * MS for _, offset in offsets)


def test_a_named_calendar_keeps_a_job_off_its_days_and_an_edit_reaches_the_job(shop):
    today = datetime.now(UTC).date()
    days = [str(today + timedelta(days=n)) for n in (0, 1)]
    job = {"schedule": {"every_us": STEP, "zone": "UTC"}, "calendar": {"name": "closed"}}
    with refused("INVALID_ARGUMENT", "'closed'", "neither"):
        shop.executor({"job": job})
    shop.api.PutCalendar(app=shop.app, calendar={"name": "closed", "days": {"days_off": days}})
    executor = shop.executor({"job": job})
    record = wait_until(shop.runs)[0]
    assert (record.state, "closed" in record.error) == (pb.RUN_STATE_SKIPPED, True)
    assert from_us(shop.job().next_tick_at_us).date() == today + timedelta(days=2)
    assert shop.job().definition.calendar == pb.Calendar(name="closed")
    with refused("FAILED_PRECONDITION", "'job'"):
        shop.api.DeleteCalendar(app=shop.app, name="closed")

    shop.api.PutCalendar(
        app=shop.app, calendar={"name": "closed", "days": {"days_off": ["2001-01-01"]}}
    )
    executor.take()
    assert [each.name for each in shop.api.ListCalendars(app=shop.app).calendars] == ["closed"]


def test_a_preview_follows_chinas_holidays_and_make_up_days(lite):
    preview = lite.api.PreviewSchedule(
        schedule={"cron": "0 12 * * *", "zone": "Asia/Shanghai"},
        calendar={"name": "CN"},
        after_at_us=to_us(datetime(2025, 9, 26, 12, tzinfo=UTC)),
    )
    days = [f"{from_us(tick):%m-%d}" for tick in preview.ticks_at_us]
    assert days == ["09-28", "09-29", "09-30", "10-09", "10-10"]
    with refused("INVALID_ARGUMENT", "every tick falls on a day off"):
        lite.edit(schedule={"cron": "0 9 * * SUN", "zone": "UTC"}, calendar={"name": "US"})


def test_a_backfill_gives_each_past_tick_its_own_run_oldest_first(shop):
    executor = shop.executor({"job": NIGHTLY, "hourly": {"schedule": {"every_us": HOUR}}})
    since = to_us(datetime(2026, 3, 1, tzinfo=UTC))
    asked = {"app": shop.app, "job": "job", "from_at_us": since, "before_at_us": since + 72 * HOUR}
    expected = [since + (18 + 24 * day) * HOUR for day in range(3)]
    assert [run.due_at_us for run in shop.api.BackfillJob(**asked, dry_run=True).runs] == expected
    assert not shop.runs()
    shop.api.BackfillJob(**asked)
    for due_at in expected:
        start = executor.take()
        assert (start.due_at_us, len(executor.held)) == (due_at, 1)
        executor.finish(start)

    next_tick = shop.job("hourly").next_tick_at_us
    asked |= {"job": "hourly", "from_at_us": next_tick - 4 * HOUR, "before_at_us": 2**62}
    past = shop.api.BackfillJob(**asked, dry_run=True).runs
    assert [run.due_at_us for run in past] == [next_tick - n * HOUR for n in (4, 3, 2, 1)]
    with refused("INVALID_ARGUMENT", "over 10,000"):
        shop.api.BackfillJob(**asked | {"from_at_us": 1})
