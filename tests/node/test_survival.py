"""A lone node loses nothing and repeats nothing, whatever befalls it, its database or its clock."""

import random
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness import TICKWELL
from tests.node.journal_app import read_journal
from tests.node.shop import HOUR, SECOND, Shop
from tests.node.test_schedules import (
    EACH_SECOND,
    FAST,
    assert_no_gap_or_repeat,
    ticks_accounted_for,
)
from tests.waiting import wait_until
from tickwell import Client, Submission
from tickwell.v1 import types_pb2 as pb
from tickwell.values.instants import now_us

UNFINISHED = [pb.RUN_STATE_WAITING, pb.RUN_STATE_RUNNING]
WEEKS = 21 * 24 * HOUR


@pytest.fixture
def journal(tmp_path):
    return tmp_path / "journal"


def start_executor(processes, node, journal):
    return processes.executor(node, "tests.node.journal_app:app", env={"JOURNAL": str(journal)})


def assert_each_runs_once_despite(faults, node, journal, url=None):
    """Submits all the while, and makes sure that runs are starting before each fault."""
    done, acknowledged = threading.Event(), []

    def keep_submitting(seed):
        chance = random.Random(seed)
        with Client("shop", url=url or node.address, token=node.token, deadline=90) as client:
            while not done.wait(0.02):
                batch = [
                    Submission(
                        "job", {"seconds": chance.choice([0, 0, 0.3])}, delay=chance.random()
                    )
                    for _ in range(5)
                ]
                acknowledged.extend(run.id for run in client.submit_many(batch))

    with ThreadPoolExecutor(2) as threads:
        submitters = [threads.submit(keep_submitting, seed) for seed in range(2)]
        try:
            for fault in (*faults, done.set):
                enough = len(read_journal(journal)) + 100
                wait_until(lambda enough=enough: len(read_journal(journal)) > enough, 60)
                fault()
        finally:
            done.set()
    for submitter in submitters:
        submitter.result()

    shop = Shop(node)
    wait_until(lambda: not shop.runs(states=UNFINISHED), 60, interval=0.2)
    starts = read_journal(journal)
    assert sorted(start["id"] for start in starts) == sorted(acknowledged)
    assert all(start["at"] >= start["due"] for start in starts)
    stored = {run.id: run.state for run in shop.runs()}
    assert stored == dict.fromkeys(acknowledged, pb.RUN_STATE_SUCCEEDED)


def test_delays_of_six_six_and_three_seconds_start_in_due_order(processes, own_node, journal):
    start_executor(processes, own_node, journal)
    with Client("shop", url=own_node.address, token=own_node.token) as client:
        runs = [client.submit("job", delay=delay) for delay in ("6s", "6s", "3s")]
        client.wait(runs[1].id, timeout=30)
    starts = read_journal(journal)
    assert [start["id"] for start in starts] == [runs[2].id, runs[0].id, runs[1].id]
    assert all(start["at"] >= start["due"] for start in starts)


def test_kill_9_under_load(processes, database_url, journal):
    node = processes.node(database_url)
    start_executor(processes, node, journal)
    assert_each_runs_once_despite([node.restart] * 2, node, journal)


def test_a_database_that_drops_connections_and_crashes(
    processes, database_server, server_database_url, journal
):
    def crash():
        database_server.kill()
        database_server.start()

    node = processes.node(server_database_url)
    start_executor(processes, node, journal)
    drop = database_server.drop_connections
    assert_each_runs_once_despite([drop, drop, crash], node, journal)
    assert node.running and "Traceback" not in node.output


def test_cancels_and_ticks_outlast_a_restart(processes, own_node):
    with Shop(own_node) as shop:
        executor = shop.executor({"job": {}, "tick": FAST}, slots=1000)
        cancelled = shop.submit(delay_us=HOUR, key="k")
        urgent = shop.submit("later", priority=5)
        shop.cancel("k")
        executor.take()
        own_node.restart()
        restarted_at = now_us()

        assert shop.executor({"later": {}}).take().run_id == urgent.run_id
        assert shop.state(cancelled) == "cancelled"
        wait_until(lambda: max(ticks_accounted_for(shop, job="tick")) > restarted_at)
        shop.pause("tick")
        assert_no_gap_or_repeat(ticks_accounted_for(shop, job="tick"))


def test_a_clock_stepped_weeks_forward_and_back(processes, sqlite_url, tmp_path):
    offset = tmp_path / "offset"
    node = processes.node(sqlite_url)
    node.kill()
    launcher = [sys.executable, "-m", "tests.clock_launcher", str(offset)]
    node.command[: len(TICKWELL)] = launcher
    with Shop(node.start()) as shop:
        executor = shop.executor({"job": EACH_SECOND}, slots=1000)

        def a_tick_starts(between):
            def started():
                if executor.error:
                    executor.connect(node)
                return any(start.due_at_us in between for start in list(executor.starts))

            wait_until(started)

        a_tick_starts(range(now_us() + HOUR))
        offset.write_text(str(WEEKS // SECOND))
        a_tick_starts(range(now_us() + WEEKS, now_us() + 2 * WEEKS))
        offset.write_text("0")
        a_tick_starts(range(now_us(), now_us() + HOUR))

        ticks = [run.due_at_us for run in shop.runs() if run.state != pb.RUN_STATE_SKIPPED]
        assert len(ticks) == len(set(ticks)) < 120
        # The weeks that it took for missed have yet to come.
        skipped = [run for run in shop.runs() if run.state == pb.RUN_STATE_SKIPPED]
        assert max(run.skipped_through_at_us for run in skipped) < now_us() + SECOND
