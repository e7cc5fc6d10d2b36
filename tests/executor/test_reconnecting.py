"""A broken connection neither drops an attempt nor repeats one."""

import asyncio
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import grpc

from tests.executor.helpers import ended, log_of, outcomes, stored
from tests.node.puppet import Puppet
from tests.waiting import wait_until
from tickwell import App, Client, Submission, current_run
from tickwell.executor import stream


def test_attempts_and_their_logs_outlive_the_node(own_node, shop):
    executor = shop.executor(own_node)
    ends_in_outage = shop.start(own_node, "in_task")
    runs_through_it = shop.start(own_node, "unstoppable")
    own_node.kill()
    shop.release()
    wait_until(lambda: "finished" in shop.journal(ends_in_outage))
    own_node.start()
    assert outcomes(ended(own_node, ends_in_outage)) == ["succeeded"]
    before, after = log_of(own_node, ends_in_outage).splitlines()
    assert before == "before" and after.endswith("INFO shop: after")
    assert outcomes(ended(own_node, shop.submit(own_node, "quick"))) == ["succeeded"]
    assert outcomes(stored(own_node, runs_through_it)) == ["unspecified"]
    assert shop.journal(ends_in_outage) == ["started", "finished"]
    assert shop.journal(runs_through_it) == ["started"]
    assert executor.output.count("WARNING") == 1


def test_streams_dropped_for_silence_under_load_repeat_nothing(node, app, monkeypatch, caplog):
    """With so short a limit, streams are dropped with starts, results and commits under way."""
    monkeypatch.setattr(stream, "LOOK_AFTER_SECONDS", 0.002)
    monkeypatch.setattr(stream, "LOOKS", 0)
    ran = []

    @app.job
    async def work(number: int):
        print(number)
        ran.append(current_run().id)

    with app.executor(slots=20) as executor:
        wait_until(lambda: "was silent" in caplog.text)
        runs = app.client.submit_many(
            [Submission("work", {"number": n}, delay=n / 300) for n in range(200)]
        )
        wait_until(lambda: caplog.text.count("was silent") > 12)
        monkeypatch.undo()
        executor.wait_connected()
        for number, run in enumerate(runs):
            assert outcomes(ended(node, run)) == ["succeeded"]
            assert log_of(node, run) == f"{number}\n"
    assert sorted(ran) == sorted(run.id for run in runs)


def test_an_overbooked_executor_repeats_nothing_when_its_node_is_killed(own_node):
    app = App("shop", url=own_node.address, token=own_node.token)
    ran, running, most_running = [], set(), 0

    @app.job
    async def work():
        nonlocal most_running
        running.add(run_id := current_run().id)
        most_running = max(most_running, len(running))
        await asyncio.sleep(0)
        running.remove(run_id)
        ran.append(run_id)

    with app.executor(slots=50) as executor:
        executor.wait_connected()
        runs = app.client.submit_many([Submission("work")] * 6000)
        wait_until(lambda: len(ran) > 2000, interval=0.002)
        own_node.restart()
        assert outcomes(ended(own_node, runs[-1])) == ["succeeded"]
        wait_until(lambda: len(ran) >= len(runs))
    assert sorted(ran) == [run.id for run in runs]
    assert most_running == 50


def test_a_node_that_stalls_before_its_welcome_is_left(node, app):
    over = threading.Event()

    def stall(_requests, context):
        context.send_initial_metadata(())
        over.wait()
        yield b""

    app.job(lambda: None, name="work")
    stalled = grpc.server(ThreadPoolExecutor(4))
    work = {"Work": grpc.stream_stream_rpc_method_handler(stall)}
    stalled.add_generic_rpc_handlers(
        [grpc.method_handlers_generic_handler("tickwell.v1.ExecutorService", work)]
    )
    app.configure(url=f"127.0.0.1:{stalled.add_insecure_port('127.0.0.1:0')},{node.address}")
    stalled.start()
    try:
        with app.executor() as executor:
            executor.wait_connected(20)
    finally:
        over.set()
        stalled.stop(None)


def test_an_address_that_accepts_and_never_answers_does_not_hold_it_up(node, app):
    app.job(lambda: None, name="work")
    with socket.create_server(("127.0.0.1", 0)) as frozen:
        app.configure(url=f"127.0.0.1:{frozen.getsockname()[1]},{node.address}")
        began = time.monotonic()
        with app.executor() as executor:
            executor.wait_connected(20)
            assert time.monotonic() - began < 5


def test_the_address_of_any_one_node_is_enough(processes, postgres_url):
    leader = processes.node(postgres_url)
    probe = Puppet("probe", {})
    probe.connect(leader)
    follower = processes.node(postgres_url)
    wait_until(lambda: follower.address in probe.connect(leader).nodes, interval=0.1)
    probe.disconnect()
    told_follower = App("first", url=follower.address, token=follower.token)
    told_leader = App("second", url=leader.address, token=leader.token)
    for app in (told_follower, told_leader):
        app.job(lambda: None, name="work")
    with told_follower.executor() as first, told_leader.executor() as second:
        first.wait_connected(20)
        second.wait_connected(20)
        leader.stop()
        with Client("second", url=follower.address, token=follower.token) as client:
            assert outcomes(ended(follower, client.submit("work"))) == ["succeeded"]


def test_a_frozen_executor_is_lost_and_one_that_holds_the_gil_is_not(node, shop, raw):
    """One test, since both take the 10 s after which an executor is given up."""
    shop.executor(node)
    hog = shop.start(node, "hog")
    for job in ("in_task", "quick"):
        raw.edit(job, labels={"kind": "other"})
    frozen = shop.executor(node, "--label", "kind=other")
    running = shop.start(node, "in_task")
    frozen.freeze()
    buffered = shop.submit(node, "quick")
    wait_until(lambda: stored(node, buffered).attempts)
    shop.executor(node, "--label", "kind=other")
    assert outcomes(ended(node, buffered))[-1] == "succeeded"
    wait_until(lambda: shop.journal(running) == ["started", "started"])
    for _ in range(3):  # New runs pass the busy one over.
        shop.start(node, "in_thread")

    # Once thawed, it starts nothing stale and stops what was superseded.
    frozen.thaw()
    wait_until(lambda: "stopped" in shop.journal(running))
    shop.release()
    assert outcomes(ended(node, running))[-1] == "succeeded"
    assert outcomes(ended(node, hog)) == ["succeeded"]
    assert frozen.stop() == 0
    assert shop.journal(running) == ["started", "started", "stopped", "finished"]
    assert shop.journal(buffered) == ["ran"]
