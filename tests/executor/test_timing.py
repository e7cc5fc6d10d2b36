"""Attempts start in order and never early, and a timeout really stops them."""

import asyncio
import contextvars
import logging
import random
import threading
import time
from datetime import UTC, datetime, timedelta

from tests.executor.helpers import ended, outcomes, state, stored
from tests.waiting import wait_until
from tickwell import Retry, Submission, current_run

ONCE = Retry(attempts=1)


def test_runs_start_in_due_order_and_none_early(node, app):
    starts = []

    @app.job
    async def note():
        starts.append((current_run().due_at, datetime.now(UTC)))

    offsets = random.Random(1).sample(range(0, 300_000, 100), 300)
    with app.executor(slots=300) as executor:
        executor.wait_connected()
        first = datetime.now(UTC) + timedelta(seconds=0.5)
        app.client.submit_many(
            [Submission("note", at=first + timedelta(microseconds=each)) for each in offsets]
        )
        wait_until(lambda: len(starts) == len(offsets))
    assert [due for due, _ in starts] == sorted(due for due, _ in starts)
    assert all(started >= due for due, started in starts)


async def test_each_attempt_has_a_fresh_context(node, app):
    tenant = contextvars.ContextVar("tenant", default="nobody")

    def swap():
        before = tenant.get()
        tenant.set("a handler")
        return before

    @app.job
    async def swap_in_task():
        return swap()

    jobs = [swap_in_task, app.job(swap)]
    tenant.set("the host")
    async with app.executor(slots=1):
        for job in jobs * 2:
            run = await asyncio.to_thread(ended, node, await job.asubmit())
            assert run.result_json == '"nobody"'


def test_a_timeout_stops_a_task_and_a_tight_loop(node, app):
    @app.job(timeout="50ms", retry=ONCE)
    async def sleeps():
        try:
            await asyncio.sleep(600)
        except asyncio.CancelledError:
            return "swallowed, but not done"

    @app.job(timeout="50ms", retry=ONCE)
    def spins():
        while True:
            try:
                sum(range(100))
            except Exception:
                continue

    with app.executor():
        slept, spun = ended(node, sleeps.submit()), ended(node, spins.submit())
    for run in (slept, spun):
        assert (state(run), outcomes(run)) == ("failed", ["timed_out"])
        assert run.error == "Timed out after 50ms."
    assert "in spins" in spun.attempts[0].traceback


def test_a_timed_out_attempt_keeps_its_slot_until_it_has_stopped(node, app):
    cleaning, cleaned = threading.Event(), threading.Event()

    @app.job(timeout="50ms", retry=ONCE)
    def slow_to_stop():
        try:
            while True:
                time.sleep(0.005)
        finally:
            cleaning.set()
            cleaned.wait(20)

    @app.job
    async def next_in_line():
        return cleaned.is_set()

    with app.executor(slots=1):
        first = slow_to_stop.submit()
        assert cleaning.wait(20)
        second = next_in_line.submit()
        node.api.WaitRun(run={"id": second.id}, timeout_us=200_000)
        assert state(stored(node, first)) == "running"
        cleaned.set()
        assert ended(node, second).result_json == "true"


def test_an_interrupt_hits_only_its_own_attempt_and_leaves_logging_usable(node, app, tmp_path):
    """Handlers end at about the moment of their timeout, in the middle of logging."""
    log = logging.Logger("busy")
    log.addHandler(logging.FileHandler(tmp_path / "busy.log"))

    @app.job(timeout="3ms", retry=ONCE)
    def racer(seconds: float):
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            log.error("still going")

    @app.job(retry=ONCE)
    def bystander():
        log.error("passing by")

    chance = random.Random(2)
    pairs = [
        (Submission("racer", {"seconds": chance.uniform(0, 0.012)}), Submission("bystander"))
        for _ in range(100)
    ]
    with app.executor(threads=3) as executor:
        executor.wait_connected()
        runs = app.client.submit_many([each for pair in pairs for each in pair])
        runs = [ended(node, run) for run in runs]
    log.handlers[0].close()
    assert {tuple(outcomes(run)) for run in runs[0::2]} == {("succeeded",), ("timed_out",)}
    assert {state(run) for run in runs[1::2]} == {"succeeded"}


def test_starts_behind_a_blocked_loop_are_handed_back_and_then_run_once(node, app):
    ran = []

    @app.job
    async def work(block: float):
        time.sleep(block)
        ran.append((block, current_run().attempt))

    # Both are waiting before it connects, so they come in one dispatch.
    runs = [work.submit(5.1), work.submit(0)]
    with app.executor():
        blocker, behind = (ended(node, run) for run in runs)
    assert ran == [(5.1, 1), (0, 1)]
    assert outcomes(blocker) == outcomes(behind) == ["succeeded"]
    assert behind.attempts[0].id > blocker.attempts[0].id + 1, "it was not claimed anew"
