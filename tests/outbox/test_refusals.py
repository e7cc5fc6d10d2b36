"""Entries that the cluster refuses."""

import logging
from datetime import UTC, datetime, timedelta

import pytest

from tickwell import Client, JobSpec, Submission, Unauthenticated
from tickwell.outbox.forwarder import PAGE, Forwarder
from tickwell.values.instants import HOUR, SECOND, from_us, now_us


def hold(shop, *keys):
    """Takes keys behind the outbox's back, so that it is refused them."""
    held = [Submission("close", key=key, delay="1d") for key in keys]
    shop.app.client.submit_many(held, accept_undeclared=True)


def test_a_refused_entry_is_kept_reported_once_and_retried(shop, caplog):
    hold(shop, "hopeless")
    with shop.transaction() as close:
        close.using(key="taken", delay="1d", expires=datetime.now(UTC) + timedelta(2)).submit(1)
        close.reschedule(key="taken", delay="3d")  # Past its expiry.
        close.using(key="taken", if_exists="replace", delay="1d").submit(2)
        close.using(key="free", delay="1d").submit(3)
    start = now_us()
    for seconds, refusals, next_try in [(0, 1, 1), (0.9, 1, 1), (1, 2, 3), (3, 3, 7)]:
        shop.forward(now_us=lambda seconds=seconds: start + int(seconds * SECOND))
        (stuck,) = shop.outbox.stuck()
        assert (stuck.refusals, stuck.retry_at) == (refusals, from_us(start + next_try * SECOND))
    assert "expires" in stuck.error
    assert [each.levelno for each in caplog.records if "refused" in each.message] == [logging.ERROR]
    assert (shop.outbox.backlog(), shop.states("free")) == (2, ["waiting"])

    shop.app.client.cancel("close", key="taken")
    shop.forward(now_us=lambda: start + HOUR)
    assert shop.states("taken") == ["cancelled", "waiting"]
    assert shop.app.client.get("close", key="taken").arguments == {"order": 2}

    with shop.transaction() as close:
        close.using(key="hopeless", if_exists="error").submit()
        close.using(key="hopeless", if_exists="replace").submit()
    shop.forward()
    shop.app.client.cancel("close", key="hopeless")
    shop.forward(now_us=lambda: start + HOUR)  # The key is free, but the work would be done twice.
    (stuck,) = shop.outbox.stuck()
    assert stuck.error.startswith("key 'hopeless' of job 'close' is held by run")
    assert stuck.retry_at is None
    assert not shop.outbox.discard(stuck.id + 1)  # That one only waits.
    assert shop.outbox.discard(stuck.id)
    shop.forward()
    assert shop.states("hopeless") == ["cancelled", "waiting"]


def test_pages_of_stuck_entries_hold_up_no_other_key(shop):
    keys = [f"taken-{number}" for number in range(PAGE + 1)]
    hold(shop, *keys)
    with shop.transaction() as close:
        for key in keys:
            close.using(key=key, if_exists="error").submit()
            close.using(key=key, if_exists="replace").submit()
    start = now_us()
    shop.forward(now_us=lambda: start)
    assert len(shop.outbox.stuck(10_000)) == len(keys)

    with shop.transaction() as close:
        close.using(key="free").submit()
    with shop.engine.begin() as connection:
        connection.exec_driver_sql("UPDATE tickwell_outbox SET retry_at_us = 1 WHERE refusals > 0")
    with shop.outbox.open() as store:  # Every retry is due, and one page is enough.
        Forwarder(store, shop.app.client, lambda: start + HOUR).forward_page()
    assert shop.states("free") == ["waiting"]


def test_an_unreadable_entry_holds_up_only_its_key(shop):
    with shop.transaction() as close:
        close.using(key="odd", delay="1d").submit(1)
    with shop.engine.begin() as connection:
        connection.exec_driver_sql("UPDATE tickwell_outbox SET action = 'pause', body = '{}'")
    with shop.transaction() as close:
        close.using(key="odd", delay="1d").submit(2)
        close.using(key="free", delay="1d").submit(3)
    shop.forward()
    assert (shop.states("odd"), shop.states("free")) == ([], ["waiting"])
    assert [(each.action, each.job) for each in shop.outbox.stuck()] == [("pause", None)]
    with shop.transaction() as close:
        close.cancel(key="odd")
    shop.forward()
    assert shop.outbox.backlog() == 0


def test_a_cancel_voids_what_was_stuck_before_a_rename(shop):
    hold(shop, "taken")
    with shop.transaction() as close:
        close.using(key="taken", if_exists="error").submit()
    shop.forward()
    shut = shop.app.job(lambda: None, name="shut", was="close", outbox=shop.outbox)
    shop.app.client.apply_jobs([JobSpec("shut", declared={}, was=["close"])])
    with shop.engine.begin() as connection:
        shut.in_transaction(connection).cancel(key="taken")
    shop.forward()
    assert (shop.outbox.backlog(), shop.states("taken")) == (0, ["cancelled"])


def test_an_outage_is_not_a_refusal(shop, node):
    with shop.transaction() as close:
        close.submit()
    with shop.outbox.open() as store, pytest.raises(Unauthenticated):
        revoked = Client(shop.app.name, url=node.address, token="revoked")
        Forwarder(store, revoked, now_us).forward_page()
    assert (shop.outbox.backlog(), shop.outbox.stuck()) == (1, [])


def test_a_relay_that_wakes_up_late_cannot_undo_a_cancel(shop):
    """It has read its page and checked its lease. Then all that it holds is voided."""
    soon = datetime.now(UTC) + timedelta(days=2)
    hold(shop, "submitted")
    with shop.transaction() as close:
        close.using(key="submitted", if_exists="error").submit()
        close.using(key="submitted", if_exists="replace").submit()
        close.using(key="moved", delay="1d", expires=soon).submit()
        close.reschedule(key="moved", delay="3d")  # Past its expiry.
        close.using(key="resent", delay="1d").submit()
        close.cancel(key="resent")
    thawed = []

    def freeze_once():
        if not thawed:
            thawed.append(True)
            shop.forward()
            assert len(shop.outbox.stuck()) == 2
            with shop.transaction() as close:
                close.cancel(key="submitted")
                close.cancel(key="moved")
                close.using(key="moved", at=soon).submit()
                close.using(key="resent", at=soon).submit()
            shop.forward()
            assert shop.outbox.backlog() == 0
            thawed.append(list(shop.app.client.runs()))
        return True

    shop.forward(may_send=freeze_once)
    assert list(shop.app.client.runs()) == thawed[1]
    assert shop.states("submitted") == ["cancelled"]
    assert shop.states("moved") == shop.states("resent") == ["cancelled", "waiting"]
    assert shop.outbox.backlog() == 0
