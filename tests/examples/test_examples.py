"""Each example does what it says, on a real node, with its delays shortened."""

import sqlite3
from contextlib import closing
from datetime import timedelta
from importlib import import_module
from zoneinfo import ZoneInfo

import pytest

from examples.database import transaction
from tests.waiting import eventually, wait_until


@pytest.fixture
def load(node, app_name, tmp_path, monkeypatch):
    """Imports an example, and gives its app a name and a database of this test's own."""
    monkeypatch.setenv("SHOP_DB", str(tmp_path / "shop.db"))
    monkeypatch.setenv("SHOP_BACKUPS", str(tmp_path))

    def load(name):
        example = import_module(f"examples.{name}")
        example.app.name = app_name
        example.app.configure(url=node.address, token=node.token)
        return example

    return load


def query(sql):
    with transaction() as db:
        return db.execute(sql).fetchall()


def test_an_unpaid_order_is_closed_and_a_paid_one_is_not(load):
    shop = load("unpaid_order")
    with shop.app.executor():
        shop.place_order(1, pay_within="100ms")
        shop.place_order(2)
        assert shop.pay(2)
        assert shop.app.client.wait("close_order", key="order-1", timeout=20).state == "succeeded"
    assert not shop.pay(1)
    assert shop.app.client.get("close_order", key="order-2").state == "cancelled"
    assert query("SELECT * FROM orders") == [(1, "closed"), (2, "paid")]


def test_a_payment_that_races_its_deadline_has_one_winner(load):
    shop = load("unpaid_order")
    expected = []
    with shop.app.executor() as executor:
        executor.wait_connected()
        for order_id in range(20):
            shop.place_order(order_id, pay_within=order_id / 2000)
            expected.append((order_id, "paid" if shop.pay(order_id) else "closed"))
        wait_until(lambda: not list(shop.app.client.runs(state=["waiting", "running"])))
    assert query("SELECT * FROM orders") == expected


async def test_a_review_is_asked_for_once_however_often_payment_is_notified(load):
    shop = load("review_request")
    purchase = shop.Purchase(7, "ada@example.com", "teapot")
    async with shop.app.executor():
        await shop.on_payment(purchase, ask_after="100ms")
        await shop.on_payment(purchase, ask_after="100ms")
        await eventually(lambda: query("SELECT * FROM mail"))
    await shop.on_payment(purchase)
    assert [run.state for run in shop.app.client.runs()] == ["succeeded"]
    assert query("SELECT recipient, text FROM mail") == [
        ("ada@example.com", "How do you like your teapot?")
    ]


def test_polling_ends_at_payment_or_after_six_checks(load, monkeypatch):
    shop = load("payment_polling")
    monkeypatch.setattr(shop, "LADDER", ["10ms"] * len(shop.LADDER))
    query("INSERT INTO orders VALUES (1, 'paid'), (2, 'unpaid')")
    with shop.app.executor():
        paid, unpaid = (shop.app.client.wait(shop.watch_payment(n), timeout=20) for n in (1, 2))
    assert (paid.state, paid.result) == ("succeeded", "paid at check 1")
    assert (unpaid.state, unpaid.error) == ("failed", "Order 2 is still unpaid after 6 checks.")
    assert [each.outcome for each in unpaid.attempts] == ["snoozed"] * 5 + ["gave_up"]


def test_only_a_user_who_has_not_activated_is_reminded(load):
    shop = load("activation_reminder")
    shop.sign_up("idle@example.com")
    shop.sign_up("idle@example.com", remind_after=timedelta(milliseconds=100))
    shop.sign_up("keen@example.com", remind_after=timedelta(0))
    shop.activate("keen@example.com")
    with shop.app.executor():
        assert shop.app.client.wait("remind", key="idle@example.com", timeout=20).tries == 1
    assert shop.app.client.get("remind", key="keen@example.com").state == "cancelled"
    assert query("SELECT recipient FROM mail") == [("idle@example.com",)]


def test_the_backup_and_the_report_are_scheduled_and_work(load):
    shop = load("backup_and_report")
    client = shop.app.client
    query("INSERT INTO orders VALUES (1, 'paid'), (2, 'paid'), (3, 'closed')")
    with shop.app.executor() as executor:
        executor.wait_connected()
        backup, report = (client.wait(client.trigger(job), timeout=20) for job in shop.app.jobs)
    shanghai = ZoneInfo("Asia/Shanghai")
    assert f"{client.job('backup').next_tick_at.astimezone(shanghai):%H:%M}" == "02:00"
    monday = client.job("weekly_report").next_tick_at.astimezone(shanghai)
    assert (monday.isoweekday(), monday.hour) == (1, 9)
    with closing(sqlite3.connect(backup.result)) as copy:
        assert copy.execute("SELECT count(*) FROM orders").fetchone() == (3,)
    day = report.due_at.astimezone(shanghai).date()
    assert query("SELECT text FROM mail") == [(f"Orders on {day}: 1 closed, 2 paid.",)]
