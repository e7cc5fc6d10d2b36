"""The kit, used as an application's tests would use it."""

import asyncio
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from uuid import UUID

import pytest
from sqlalchemy import MetaData, StaticPool
from sqlalchemy.ext.asyncio import create_async_engine

from tests.outbox.shop import Shop
from tickwell import (
    AnyOf,
    App,
    GiveUp,
    InvalidInput,
    NotFound,
    Retry,
    Snooze,
    WrongState,
    current_run,
)
from tickwell.outbox.sqlalchemy import SQLAlchemyOutbox
from tickwell.testing import Kit


@dataclass
class Order:
    id: UUID
    placed_at: datetime


@pytest.fixture
def app():
    return App("shop")


def test_assertions_match_and_say_what_they_found(tickwell, app):
    close = app.job(lambda order_id, why="": None, name="close", was="shut")
    tickwell.assert_not_submitted()
    close.using(delay="30m", key="order-1").submit(1, why="unpaid")
    app.client.submit("shut", {"order_id": 2}, priority=5)
    run = tickwell.assert_submitted(close, {"order_id": 1}, delay=1800, key="order-1")
    assert run.due_at == tickwell.now + timedelta(minutes=30)
    tickwell.assert_submitted(close, times=2)
    tickwell.assert_not_submitted(close, {"order_id": 3})

    with pytest.raises(AssertionError) as failure:
        tickwell.assert_submitted(close, {"order_id": 1}, delay="1h")
    assert str(failure.value).splitlines() == [
        "Expected 1 run of close(order_id=1) delay=1h, and found 0.",
        "These were submitted:",
        "  close(order_id=1, why='unpaid') key='order-1' delay=30m state='waiting'",
        "  close(order_id=2) delay=0s priority=5 state='waiting'",
    ]
    with pytest.raises(AssertionError, match="Expected no run of close.. priority=5, and found 1"):
        tickwell.assert_not_submitted(close, priority=5)
    for slip, fix in [
        (lambda: tickwell.assert_not_submitted(close, {"order": 1}), "'order_id'"),
        (lambda: tickwell.assert_not_submitted(close, kye="k"), "'key'"),
        (lambda: tickwell.assert_not_submitted(close, state="canceled"), "'cancelled'"),
        (lambda: tickwell.assert_not_submitted("close"), "the job itself"),
        (lambda: tickwell.assert_not_submitted(""), "the job itself"),
        (lambda: tickwell.advance(tickwell.now - timedelta(1)), "before the kit's"),
        (lambda: tickwell.tick(close), "no schedule"),
    ]:
        with pytest.raises(InvalidInput, match=fix):
            slip()
    with pytest.raises(NotFound, match="Did you mean 'close'"):
        app.client.submit("clos")
    with pytest.raises(WrongState, match="does not answer GetStatus"):
        app.client.status()


def test_handlers_get_converted_arguments_inside_their_wrappers(tickwell, app):
    seen = []

    @app.around
    def traced(run):
        seen.append(f"before {run.job}")
        yield

    @app.job
    async def ship(order: Order):
        seen.append((order, current_run().key, current_run().due_at))
        bill.submit(order)

    @app.job
    def bill(order: Order):
        return order.id

    order = Order(UUID(int=1), tickwell.now)
    due_at = ship.using(delay="1h", key="k").submit(order).due_at
    tickwell.assert_submitted(ship, {"order": order})
    tickwell.advance("59m")
    assert tickwell.run_due() == []
    tickwell.advance("2m")
    assert [run.result for run in tickwell.run_due()] == [None, str(order.id)]
    assert seen == ["before ship", (order, "k", due_at), "before bill"]

    bill.submit(order=7)
    with pytest.raises(InvalidInput, match="does not fit the handler"):
        tickwell.run_due()


async def test_retries_and_snoozes_each_start_at_their_own_time(tickwell, app):
    start = tickwell.now

    @app.job(retry=Retry(5, delay="1s", factor=10, max_delay="1m"))
    async def flaky():
        await asyncio.sleep(0)
        raise OSError("down") if current_run().snoozes else Snooze("5s")

    @app.job
    def hopeless():
        raise GiveUp("no such order")

    await flaky.asubmit()
    await hopeless.using(delay="1d").asubmit()
    with pytest.raises(OSError, match="down"):
        await tickwell.arun_for("1h")
    (run,) = await tickwell.arun_for("1h", raise_errors=False)
    assert (run.state, run.error, run.tries, run.snoozes) == ("failed", "OSError: down", 5, 1)
    assert [(each.started_at - start).seconds for each in run.attempts] == [0, 5, 6, 16, 76, 136]
    (run,) = await tickwell.arun_for("1d")
    assert (run.state, run.error, run.tries) == ("failed", "no such order", 1)
    with pytest.raises(WrongState, match="arun_due"):
        tickwell.run_due()


def test_priority_expiry_and_a_key_that_is_held_for_a_while(tickwell, app):
    job = app.job(lambda: None, name="job")
    job.using(key="low", unique_for="1d").submit()
    job.using(key="high", delay="1s", priority=1).submit()
    job.using(key="stale", expires="1m").submit()
    job.using(key="moved", expires="1m").submit()
    job.reschedule(key="moved", delay="1h")
    tickwell.advance("1h")
    assert [run.key for run in tickwell.run_due()] == ["high", "low", "moved"]
    assert [run.key for run in tickwell.runs(state="expired")] == ["stale"]
    assert not job.using(key="low").submit().created
    tickwell.advance("1d")
    assert job.using(key="low").submit().created


def test_a_tick_runs_its_shards_and_then_the_jobs_after_it(app):
    @app.job(cron="0 2 * * *", zone="UTC", shards=3, arguments={"base": 10})
    def count(base: int):
        if (current_run().shard, current_run().attempt) == (1, 1):
            raise OSError
        return base + current_run().shard

    audit = app.job(lambda: "fine", name="audit", cron="0 2 * * *", zone="UTC")
    report = app.job(lambda: current_run().parents, name="report", after=[count, audit])
    first = app.job(lambda: current_run().parents, name="first", after=AnyOf(count, audit))

    night = datetime(2030, 1, 1, 2, tzinfo=UTC)
    with Kit(now=night - timedelta(days=3)) as tickwell:
        assert tickwell.run_for(night) == []
        tickwell.tick(count)
        tickwell.tick(audit)
        tickwell.run_for("30s", raise_errors=False)
        (run,) = tickwell.runs(report)
        assert (run.result, run.due_at) == ({"count": [10, 11, 12], "audit": "fine"}, night)
        assert [run.result for run in tickwell.runs(first)] == [{"audit": "fine"}]
        tickwell.assert_not_submitted()
        with pytest.raises(WrongState, match="open already"), Kit():
            pass
    assert App.stand_in is None


def test_a_handler_that_never_lets_go_ends_the_test(tickwell, app, monkeypatch):
    monkeypatch.setattr("tickwell.testing.turns.MOST_TRIES_AT_ONE_INSTANT", 20)
    spin = app.job(lambda: spin.submit().id, name="spin")
    spin.submit()
    with pytest.raises(WrongState, match="clock standing still, the last of spin"):
        tickwell.run_due()


def test_only_committed_entries_of_an_outbox_count(tickwell, sqlite_url):
    with Shop("shop", sqlite_url) as shop, shop.app.executor():
        tickwell.advance("1d")
        with shop.transaction() as close:
            close.using(key="kept", delay="30m").submit(1)
            tickwell.assert_not_submitted()
        with pytest.raises(KeyError), shop.transaction() as close:
            close.using(key="rolled back").submit(2)
            raise KeyError
        tickwell.assert_submitted(shop.close, delay="30m")
        tickwell.run_for("30m")
        assert shop.closed == [1]

        with shop.engine.connect() as connection, connection.begin() as never_committed:
            shop.outbox.engine = connection
            shop.close.in_transaction(connection).submit(3)
            tickwell.run_due()
            never_committed.rollback()
        assert shop.closed == [1, 3]


async def test_an_async_outbox_may_be_in_memory(tickwell, app):
    engine = create_async_engine("sqlite+aiosqlite://", poolclass=StaticPool)
    outbox = SQLAlchemyOutbox(app, metadata := MetaData(), engine)
    job = app.job(lambda: None, name="job", outbox=outbox)
    async with engine.begin() as connection:
        await connection.run_sync(metadata.create_all)
        await job.in_transaction(connection).asubmit()
    assert [run.state for run in await tickwell.arun_due()] == ["succeeded"]
    await engine.dispose()


def test_a_ticks_run_keeps_its_due_time_when_it_is_moved_as_on_a_node(tickwell, app):
    run = tickwell.tick(app.job(lambda: None, name="report", every="1h"))
    app.client.reschedule(run, delay="5m")
    moved = app.client.get(run)
    assert (moved.due_at, moved.next_attempt_at) == (run.due_at, run.due_at + timedelta(minutes=5))
