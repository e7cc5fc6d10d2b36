"""Relays that die, freeze and take over."""

import asyncio
from collections import Counter

from tests.outbox.shop import Shop
from tests.waiting import eventually, wait_until
from tickwell import App

KEYS = 40


def test_nothing_is_lost_repeated_or_reordered(node, processes, app_name, postgres_url):
    env = {"APP": app_name, "SHOP_DB": postgres_url}

    def start():
        return processes.executor(node, "tests.outbox.relaying:app", env=env, wait=False)

    def holder():
        with shop.engine.connect() as connection:
            row = connection.execute(shop.metadata.tables["tickwell_outbox_lease"].select()).first()
        return row and next((each for each in relays if f"-{each.pid}-" in row.holder), None)

    def strike_mid_page(batch, fault):
        """Each key gets a run, a cancel and a second run. The fault comes between those."""
        victim = wait_until(holder, 60)
        with shop.transaction() as close:
            for key in (f"{batch}-{number}" for number in range(KEYS)):
                close.using(key=key, delay="1d").submit(1)
                close.cancel(key=key)
                close.using(key=key, delay="1d").submit(2)
        wait_until(lambda: shop.states(f"{batch}-0"), interval=0.001)
        fault(victim)
        shop.wait_until_empty()
        wait_until(lambda: holder() is not victim)
        return victim

    with Shop(app_name, postgres_url, node) as shop:
        relays = [start(), start()]
        frozen = strike_mid_page("frozen", lambda victim: victim.freeze())
        frozen.thaw()
        strike_mid_page("killed", lambda victim: victim.kill())
        assert holder().stop() == 0

        runs = sorted(shop.app.client.runs(), key=lambda run: run.id)
        first_runs = {run.key: run for run in reversed(runs)}
        assert Counter(run.state for run in runs) == {"cancelled": 2 * KEYS, "waiting": 2 * KEYS}
        assert [run.state for run in first_runs.values()] == ["cancelled"] * 2 * KEYS
    assert not any("Traceback" in each.output for each in relays)


def test_one_relay_works_and_hands_over_when_it_stops(node, app_name, sqlite_url, caplog):
    caplog.set_level("INFO", "tickwell.outbox")
    first, second = (Shop(app_name, sqlite_url, node, poll="10ms", lease="1h") for _ in range(2))
    with first, second:
        with first.app.executor():
            wait_until(lambda: "This executor relays" in caplog.text)
            with second.outbox.open() as store:
                assert not store.take_lease("second", second.app.now_us(), 3600 * 10**6)
        with second.transaction() as close:
            close.submit(7)
        with second.app.executor():
            wait_until(lambda: second.closed == [7])


def test_a_relay_outlasts_a_database_that_is_not_ready(node, app_name, sqlite_url, caplog):
    shop = Shop(app_name, sqlite_url, node)
    with shop.app.executor():
        wait_until(lambda: "no such table" in caplog.text)
        with shop:
            with shop.transaction() as close:
                close.submit(7)
            wait_until(lambda: shop.closed == [7])


async def test_a_companion_is_restarted_and_ends_with_its_executor(node, app_name, caplog):
    app = App(app_name, url=node.address, token=node.token)
    app.job(lambda: None, name="idle")
    events = []

    @app.companion
    async def flaky():
        events.append("started")
        if len(events) < 3:
            raise OSError("not yet")
        try:
            await asyncio.Event().wait()
        finally:
            events.append("cancelled")

    async with app.executor():
        await eventually(lambda: len(events) == 3)
    assert events == ["started"] * 3 + ["cancelled"]
    assert sum("flaky failed" in each.message for each in caplog.records) == 1
