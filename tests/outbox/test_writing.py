"""What is fixed, and what is refused, when an entry is written."""

import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import MetaData
from sqlalchemy.orm import Session, scoped_session, sessionmaker

from tests.outbox.shop import Shop
from tests.waiting import wait_until
from tickwell import App, InvalidInput, WrongState, current_run
from tickwell.outbox.sqlalchemy import SQLAlchemyOutbox


def test_times_count_from_the_writing_and_options_arrive(shop):
    before = datetime.now(UTC)
    with shop.transaction() as close:
        close.using(key="a", delay="1h", expires="5m", priority=7, unique_for="1d").submit(order=3)
        close.using(key="stale", expires="1ms").submit()
    after = datetime.now(UTC)
    wait_until(lambda: datetime.now(UTC) > after + timedelta(milliseconds=1))
    shop.forward()
    run = shop.app.client.get("close", key="a")
    assert before <= run.due_at - timedelta(hours=1) <= after < run.created_at
    assert run.expires_at == run.due_at + timedelta(minutes=5)
    assert (run.priority, run.arguments) == (7, {"order": 3})
    assert shop.app.client.get("close", key="stale").expires_at < run.created_at

    with shop.transaction() as close:
        close.cancel(key="a")
        close.using(key="a").submit()
    shop.forward()
    assert shop.states("a") == ["cancelled"]  # It is still unique.


def test_any_spelling_that_is_accepted_can_be_read_back(shop):
    with shop.transaction() as close:
        close.using(key="a", delay="1h").submit(order=1)
        close.using(key="a", delay="1h", if_exists="Re-place").submit(order=2)
    shop.forward()
    assert shop.outbox.backlog() == 0
    assert shop.app.client.get("close", key="a").arguments == {"order": 2}


def test_bad_input_is_refused_before_anything_is_written(shop):
    now = datetime.now(UTC)
    with shop.transaction() as close:
        for field, call in [
            ("arguments", lambda: close.submit(oder=1)),
            ("arguments", lambda: close.submit(note="x" * 300_000)),
            ("dely", lambda: close.using(dely="1h")),
            ("delay", lambda: close.using(delay="soon").submit()),
            ("at", lambda: close.using(at=datetime(2100, 1, 1)).submit()),
            ("at", lambda: close.using(at=now, delay=1).submit()),
            ("expires", lambda: close.using(delay="2h", expires=now + timedelta(hours=1)).submit()),
            ("if_exists", lambda: close.using(if_exists="replace").submit()),
            ("request_id", lambda: close.using(request_id="").submit()),
            ("key", lambda: close.cancel(key="k" * 201)),
            ("delay", lambda: close.reschedule(key="k")),
            ("transaction", lambda: shop.close.in_transaction(shop.engine).submit()),
            ("transaction", lambda: shop.close.in_transaction().submit()),
            ("outbox", lambda: App("other").job(lambda: 0, name="x", outbox=shop.outbox)),
            ("outbox", lambda: shop.app.job(lambda: 0, name="x", outbox=True)),
            ("poll", lambda: SQLAlchemyOutbox(shop.app, MetaData(), poll=0)),
            ("metadata", lambda: SQLAlchemyOutbox(shop.app, shop.engine)),
        ]:
            with pytest.raises(InvalidInput) as refusal:
                call()
            assert refusal.value.field == field
    assert shop.outbox.backlog() == 0


async def test_a_key_cannot_go_around_the_outbox(shop):
    for call in (
        lambda: shop.close.using(key="k").submit(),
        lambda: shop.close.using(key="k").asubmit(),
        lambda: shop.close.cancel(key="k"),
        lambda: shop.close.acancel(key="k"),
        lambda: shop.close.reschedule(key="k", delay=1),
        lambda: shop.close.areschedule(key="k", delay=1),
    ):
        with pytest.raises(WrongState, match=r"Write close\.in_transaction"):
            await call()
    assert shop.close.submit().created  # With no key, there is no order to keep.

    plain = shop.app.job(lambda: None, name="plain")
    with pytest.raises(WrongState, match="has no outbox"):
        plain.in_transaction(Session(shop.engine))
    assert plain.cancel(key="k", kill=True) == plain.reschedule(key="k", delay=1) == "not_found"


def test_a_commit_wakes_the_relay_and_a_handler_can_continue_its_key(node, app_name, sqlite_url):
    with Shop(app_name, sqlite_url, node, poll="1h", lease="4h") as shop:
        session = scoped_session(sessionmaker(shop.engine))

        @shop.app.job(outbox=shop.outbox)
        def count_down(left: int):
            if left:
                with session.begin():
                    count_down.in_transaction(session).using(key=current_run().key).submit(left - 1)
                shop.wait_until_empty()  # So that the key is still this run's.

        with shop.app.executor():
            with session.begin():
                count_down.in_transaction(session).using(key="k").submit(2)
            wait_until(lambda: shop.states("k") == ["succeeded"] * 3)


def test_the_sdk_loads_no_optional_package():
    code = (
        "import sys, tickwell.testing.plugin; assert 'grpc' not in sys.modules\n"
        "import tickwell.outbox; from tickwell import App; from tickwell.testing import Kit\n"
        "assert not {'sqlalchemy', 'django', 'tickwell_scheduler'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
