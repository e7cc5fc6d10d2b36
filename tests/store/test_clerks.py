"""Work gets a connection in turn, and what goes wrong with one piece never reaches the next."""

import asyncio
import random

import pytest
from sqlalchemy import text
from sqlalchemy.util import await_

from tests.waiting import eventually
from tickwell_scheduler.store import clerks as module
from tickwell_scheduler.store.clerks import Clerks
from tickwell_scheduler.store.engines import open_engine
from tickwell_scheduler.store.url import parse_url

SIZE = 2


@pytest.fixture
async def clerks(postgres_url):
    yield (opened := Clerks(open_engine(parse_url(postgres_url), size=SIZE), SIZE))
    await opened.close()


def session_of(connection):
    return connection.execute(text("SELECT pg_backend_pid()")).scalar_one()


async def test_a_connection_is_kept_for_a_while_and_then_borrowed_anew(clerks, monkeypatch):
    monkeypatch.setattr(module, "LOAN", 3600)
    assert await clerks.run(lambda it: it, 20) is await clerks.run(lambda it: it, 20)

    with pytest.raises(ZeroDivisionError):
        await clerks.run(lambda _: 1 / 0, 20)
    monkeypatch.setattr(module, "LOAN", 0.01)
    first = await clerks.run(lambda it: it, 20)

    async def another():
        return await clerks.run(lambda it: it is not first, 20)

    await eventually(another)


async def test_work_that_is_given_up_before_its_turn_is_never_done(clerks):
    gate, began = asyncio.Event(), []

    def block(_):
        began.append("blocking")
        await_(gate.wait())

    blocking = [asyncio.create_task(clerks.run(block, 60)) for _ in range(SIZE)]
    await eventually(lambda: len(began) == SIZE)
    with pytest.raises(TimeoutError, match=r"no answer in 0\.01 s"):
        await clerks.run(lambda _: began.append("late"), 0.01)
    gate.set()
    await asyncio.gather(*blocking)
    await clerks.run(session_of, 20)
    assert "late" not in began


async def test_a_crowd_is_served_amid_errors_timeouts_and_cancels(clerks):
    luck, at_work, most = random.Random(1), set(), 0

    async def call(number, fate):
        def work(connection):
            nonlocal most
            at_work.add(number)
            most = max(most, len(at_work))
            try:
                if fate in ("stalls", "is cancelled"):
                    if fate == "is cancelled":
                        task.cancel()
                    await_(asyncio.Event().wait())
                return session_of(connection) and number / (fate != "fails")
            finally:
                at_work.remove(number)

        task = asyncio.create_task(clerks.run(work, 0.05 if fate == "stalls" else 60))
        await asyncio.wait([task])
        return "cancelled" if task.cancelled() else type(task.exception() or task.result())

    expected = {"works": float, "fails": ZeroDivisionError}
    expected |= {"stalls": TimeoutError, "is cancelled": "cancelled"}
    fates = luck.choices(list(expected), weights=[7, 1, 1, 1], k=200)
    calls = map(call, range(200), fates, strict=True)
    assert await asyncio.gather(*calls) == [expected[it] for it in fates]
    assert most == SIZE
    await eventually(lambda: not at_work)


async def test_closing_ends_a_clerk_that_was_just_called(clerks):
    await clerks.run(session_of, 20)
    given_up = asyncio.create_task(clerks.run(session_of, 20))
    await asyncio.sleep(0)
    given_up.cancel()
    await clerks.close()
    await eventually(lambda: all(task.get_name() != "clerk" for task in asyncio.all_tasks()))
