"""Each option, from the decorator to what a real executor sees. The node's tests have the rest."""

import asyncio
import threading
from datetime import UTC, date, datetime, timedelta

import pytest

from tests.waiting import wait_until
from tickwell import AnyOf, App, Calendar, Misfire, Overlap, Submission, current_run

NEW_YEAR = {"cron": "0 9 1 1 *", "zone": "Asia/Shanghai"}


@pytest.fixture
def app(node, app_name):
    app = App(app_name, url=node.address, token=node.token)
    yield app
    app.client.pause_app()  # The node is shared.
    app.client.close()


async def nothing():
    pass


def declared(app):
    return wait_until(lambda: len(app.client.jobs()) == len(app.jobs))


def succeeded(app, job, count=1):
    def enough():
        runs = list(app.client.runs(job=job, state="succeeded"))[::-1]
        return runs if len(runs) >= count else None

    return wait_until(enough, interval=0.03)


def test_schedules(app):
    @app.job(fixed_delay="100ms", arguments={"n": 7})
    async def poll(n: int):
        return n

    start = datetime.now(UTC) + timedelta(hours=1)
    app.job(nothing, name="later", every="1h", start=start, jitter="1m", misfire=Misfire("all"))
    app.job(nothing, name="over", every="1h", zone="UTC", end=date(2020, 1, 1))
    app.job(nothing, name="moved", **NEW_YEAR, calendar=Calendar("CN", on_day_off="next"))
    with app.executor():
        declared(app)
        first, second, *_ = succeeded(app, "poll", 2)
    assert app.client.get(first).result == 7
    assert second.due_at >= first.ended_at + timedelta(milliseconds=100)
    later, moved, over, _ = app.client.jobs()
    assert (later.next_tick_at, later.misfire, over.next_tick_at) == (start, Misfire("all"), None)
    assert moved.next_tick_at == app.client.preview(**NEW_YEAR, calendar=moved.calendar)[0]
    assert (
        moved.next_tick_at
        > app.client.preview(**NEW_YEAR, after=moved.next_tick_at - timedelta(20))[0]
    )


def test_overlap_progress_and_kill(app):
    @app.job(every="100ms", overlap=Overlap("queue", cap=1))
    async def stuck():
        current_run().progress(0.5, "half")
        await asyncio.Event().wait()

    with app.executor(drain=0):
        declared(app)
        wait_until(lambda: list(app.client.runs(state="skipped")))
        (running,) = wait_until(lambda: list(app.client.runs(state="running")))
        assert wait_until(lambda: app.client.get(running).progress).message == "half"
        assert app.client.kill(running) == "already_started"
        ended = app.client.wait(running, timeout=20)
    assert (ended.state, ended.attempts[-1].outcome) == ("cancelled", "killed")


def test_limit_rate_route_and_labels(app):
    alone = threading.Lock()

    @app.job(limit=1, rate="20/s", route="first", labels={"region": "eu"})
    def guarded():
        assert alone.acquire(blocking=False)
        alone.release()

    app.job(nothing, name="elsewhere", labels={"region": "us"})
    with app.executor(labels={"region": "eu"}):
        declared(app)
        app.client.submit_many([Submission("guarded")] * 3)
        runs = succeeded(app, "guarded", 3)
        assert [job.offered for job in app.client.jobs()] == [False, True]
        ours = [each for each in app.client.status().executors if each.app == app.name]
    assert [each.labels for each in ours] == [{"region": "eu"}]
    assert max(run.started_at - run.due_at for run in runs) > timedelta(milliseconds=75)


def test_shards_after_and_backfill(app):
    @app.job(**NEW_YEAR, shards=2)
    async def extract():
        return current_run().shard

    never = app.job(nothing, name="never", route="broadcast")
    app.job(nothing, name="load", after=[extract])
    app.job(nothing, name="notify", after=AnyOf("load", never))
    with app.executor():
        declared(app)
        days = {"start": date(2019, 1, 2), "end": date(2020, 1, 1)}
        planned = app.client.backfill("extract", **days, dry_run=True)
        assert (planned.ticks, planned.runs) == ((datetime(2020, 1, 1, 1, tzinfo=UTC),), ())
        (whole,) = app.client.backfill("extract", **days).runs
        (last,) = succeeded(app, "notify")
        assert app.client.wait(never.submit(), timeout=20).state == "succeeded"
    assert (last.origin, last.due_at) == ("parent", planned.ticks[0])
    whole = app.client.get(whole)
    assert (whole.origin, whole.shards, whole.shard, whole.result) == ("backfill", 2, None, [0, 1])
    shards = {(run.origin, run.whole, run.shard) for run in app.client.runs(shards_of=whole)}
    assert shards == {("shard", whole.id, 0), ("shard", whole.id, 1)}


def test_an_override_outlasts_a_deploy_that_renames_the_job(app, node):
    app.job(nothing, name="old", **NEW_YEAR, timeout="1h")
    with app.executor():
        declared(app)
        app.client.edit_job("old", cron="0 9 2 1 *")
    newer = App(app.name, url=node.address, token=node.token)
    newer.job(nothing, name="new", was="old", **NEW_YEAR, timeout="2h")
    with newer.executor():
        # The node renames a job first, and then stores its declaration.
        job = wait_until(lambda: (job := app.client.job("old")).timeout.seconds == 7200 and job)
    assert job.name == "new"
    assert job.overrides == {"cron": "0 9 2 1 *", "zone": "Asia/Shanghai"}
    assert (job.timeout, job.former_names) == (timedelta(hours=2), ("old",))
    assert app.client.reset_job("new", "cron").options == job.declared
