"""The outbox with SQLAlchemy, on every database."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy.ext.asyncio import AsyncSession
from sqlalchemy.orm import Session

from tests.outbox.shop import Shop
from tests.waiting import eventually, wait_until
from tickwell import InvalidInput, WrongState

NOTE = "订单 😀 :not_a_parameter 100% " * 5000  # Over MySQL's TEXT, and outside its latin1.


def test_entries_share_the_fate_of_their_transaction(node, app_name, database_url):
    with Shop(app_name, database_url, node, poll="20ms") as shop:
        commit_and_roll_back(shop)
        with shop.app.executor():
            shop.wait_until_empty()
            assert shop.states("rolled back") == shop.states("savepoint") == []
            assert shop.states("paid") == ["cancelled"]
            assert shop.states("again") == ["cancelled", "waiting"]
            assert shop.states("AGAIN ") == ["waiting"]
            assert shop.app.client.wait("close", key="订单", timeout=20).arguments["note"] == NOTE
            assert shop.app.client.wait("close", key="moved", timeout=20).state == "succeeded"
            refuse_and_void(shop)
            if not database_url.startswith("sqlite"):  # It has one writer at a time.
                commit_late(shop)
        asyncio.run(use_asyncio(shop))


def commit_and_roll_back(shop):
    with Session(shop.engine) as session:
        close = shop.close.in_transaction(session)
        session.execute(shop.orders.insert().values(id=1))
        close.using(key="rolled back").submit()
        session.rollback()
        with pytest.raises(WrongState, match="no open transaction"):
            close.submit()

        with session.begin():
            close.using(key="订单").submit(1, note=NOTE)
            savepoint = session.begin_nested()
            close.using(key="savepoint").submit()
            savepoint.rollback()
            for key in ("paid", "again", "AGAIN ", "moved"):
                close.using(key=key, delay="1h").submit()
    with shop.transaction() as close:
        close.cancel(key="paid")
        close.cancel(key="again")
        close.using(key="again", delay="1h").submit()
        close.reschedule(key="moved", delay=0)
    with shop.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.execute(shop.orders.select())
        with pytest.raises(WrongState, match="AUTOCOMMIT"):
            shop.close.in_transaction(connection).submit()


def refuse_and_void(shop):
    with shop.transaction() as close:
        close.using(key="again", if_exists="error").submit()
    (stuck,) = wait_until(shop.outbox.stuck)
    assert (stuck.action, stuck.job, stuck.key) == ("submit", "close", "again")
    with shop.transaction() as close:
        close.cancel(key="again")
    shop.wait_until_empty()
    assert shop.states("again") == ["cancelled", "cancelled"]


def commit_late(shop):
    """An open transaction holds up no other entry, and its own, with a lower id, is not missed."""
    with shop.transaction() as slow:
        slow.using(key="late", delay="1h").submit()
        with shop.transaction() as quick:
            for number in range(20):
                quick.using(key=f"quick-{number}", delay="1h").submit()
                quick.using(key=f"quick-{number}", if_exists="error").submit()
        wait_until(lambda: len(shop.outbox.stuck()) == 20)
        for entry in shop.outbox.stuck():
            shop.outbox.discard(entry.id)
        shop.wait_until_empty()
        assert (shop.states("late"), shop.states("quick-19")) == ([], ["waiting"])
    shop.wait_until_empty()
    assert shop.states("late") == ["waiting"]


async def use_asyncio(shop):
    engine = shop.outbox.engine = shop.async_engine()
    at = datetime.now(UTC) + timedelta(days=1)
    async with shop.app.executor():
        async with AsyncSession(engine) as session, session.begin():
            close = shop.close.in_transaction(session)
            await close.using(key="async", delay="1h").asubmit()
            await close.using(key="async paid", delay="1h").asubmit()
            with pytest.raises(InvalidInput, match="await asubmit"):
                close.submit()
        async with engine.connect() as connection:
            close = shop.close.in_transaction(connection)
            async with connection.begin():
                await close.areschedule(key="async", at=at)
                await close.acancel(key="async paid")
            await connection.begin()
            await close.acancel(key="async")  # And never commits.
        await eventually(lambda: not shop.outbox.backlog())
    await engine.dispose()
    run = shop.app.client.get("close", key="async")
    assert (run.state, run.due_at) == ("waiting", at)
    assert shop.states("async paid") == ["cancelled"]
