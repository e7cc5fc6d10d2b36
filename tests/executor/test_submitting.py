"""Submitting through a job, with its types."""

import asyncio
import re
import subprocess
import sys
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from tests.executor.helpers import ended, state, stored
from tests.harness import REPOSITORY
from tickwell import KeyExists, current_run


@dataclass
class Order:
    total: Decimal
    placed_at: datetime


def test_a_run_waits_for_its_job_to_be_declared_and_gets_typed_arguments(node, app):
    received = []

    @app.job
    def close(order: Order, note: str = "none", *, urgent: bool):
        received.append((order, note, urgent))

    order = Order(Decimal("9.90"), datetime(2027, 1, 1, tzinfo=UTC))
    run = close.submit(order, urgent=True)
    assert state(stored(node, run)) == "waiting"
    with app.executor():
        ended(node, run)
    assert received == [(order, "none", True)]


def test_a_parameter_may_share_its_name_with_an_option(node, app):
    job = app.job(lambda self, key, delay: [self, key, delay, current_run().key], name="echo")
    with app.executor():
        run = ended(node, job.using(key="run").submit(self=1, key=2, delay=3))
    assert run.result_json == '[1,2,3,"run"]'


def test_options_cancel_and_reschedule(node, app):
    job = app.job(lambda: None, name="work")
    later = job.using(delay="1h", key="k", priority=5, expires="1m")
    run = later.submit()
    found = stored(node, run)
    assert (found.key, found.priority) == ("k", 5)
    assert found.expires_at_us - found.due_at_us == 60_000_000
    assert not later.submit().created
    with pytest.raises(KeyExists):
        job.using(key="k", if_exists="error").submit()
    assert job.reschedule(key="k", delay="2h") == "rescheduled"
    assert stored(node, run).due_at_us - found.due_at_us >= 3_600_000_000
    assert job.cancel(key="k") == "cancelled"
    assert job.cancel(key="other") == "not_found"


def test_the_async_twins_work_on_one_loop_after_another(node, app):
    job = app.job(lambda number: None, name="work")

    async def use(key):
        run = await job.using(delay="1h", key=key).asubmit(1)
        assert await job.areschedule(key=key, delay="2h") == "rescheduled"
        assert await job.acancel(key=key) == "cancelled"
        assert (await job.asubmit(2)).created
        return run

    for key in ("a", "b"):
        assert state(stored(node, asyncio.run(use(key)))) == "cancelled"


def test_a_handler_can_queue_its_own_successor(node, app):
    @app.job
    async def countdown(left: int):
        if left:
            return (await countdown.using(key="k").asubmit(left - 1)).id

    with app.executor():
        first = ended(node, countdown.using(key="k").submit(1))
        second = ended(node, app.client.get(int(first.result_json)))
    assert second.id != first.id
    assert (state(second), second.arguments_json) == ("succeeded", '{"left":0}')


USAGE = """
from tickwell import App, Retry

app = App("shop")

@app.job
async def close(order_id: int) -> None: ...

@app.job(retry=Retry(attempts=5), timeout="1h")
def total(prices: list[float], *, tax: float = 0) -> float: return 0

async def use() -> int:
    await close(1)
    amount: float = total([1.0], tax=0.2)
    await close.using(delay="30m", key="order-42").asubmit(order_id=42)
    close.using(delay="30m").submit(order_id="42")  # arg-type
    close.submit()  # call-arg
    total.submit([1.0], taxes=1)  # call-arg
    close.using(dealy="30m")  # call-arg
    close.using(if_exists="ignore")  # arg-type
    text: str = total([])  # assignment
    app.job(timout=1)  # call-overload
    app.client.get(1).stat  # attr-defined
    app.async_client.get(1).state  # attr-defined
    await app.async_client.cancel(1, kil=True)  # call-arg
    keys: list[int] = [run.key async for run in app.async_client.runs()]  # misc
    texts: list[str] = [chunk.text for chunk in app.client.logs(1)]
    return close.submit(42).id
"""


@pytest.mark.slow
def test_a_type_checker_holds_submissions_to_the_handlers_signature(tmp_path):
    (tmp_path / "usage.py").write_text(USAGE)
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", tmp_path / "usage.py"]
    report = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True).stdout
    expected = [
        (str(number), line.rpartition("# ")[2])
        for number, line in enumerate(USAGE.splitlines(), 1)
        if "# " in line
    ]
    assert re.findall(r":(\d+): error: .*\[([a-z-]+)\]$", report, re.M) == expected, report
