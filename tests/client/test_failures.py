import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from tests.client.fixtures import waiting
from tests.servers import TcpProxy, free_port
from tests.waiting import wait_until
from tickwell import Client, Submission, Unavailable
from tickwell.client import splitting


def test_a_closed_port_fails_at_the_deadline_in_one_line():
    address = f"127.0.0.1:{free_port()}"
    began = time.monotonic()
    with pytest.raises(Unavailable) as caught:
        Client("shop", url=address, token="t", deadline="500ms").submit("work")
    assert time.monotonic() - began >= 0.5
    assert str(caught.value) == (
        f"No node served the call within 500ms ({address}: connection refused). Nothing was stored."
    )
    assert (caught.value.outcome_unknown, caught.value.request_id) == (False, None)


def test_it_moves_past_closed_and_frozen_nodes_and_stays(client, node):
    with TcpProxy(node.address) as frozen:
        frozen.cut()
        url = f"127.0.0.1:{free_port()},{frozen.address},{node.address}"
        with Client(client.app, url=url, token=node.token, deadline=4) as moving:
            moving.submit("work")
            frozen.refuse()
            assert moving.nodes.preferred == node.address
    assert len(waiting(client)) == 1


def test_an_unknown_outcome_can_be_settled(own_node, monkeypatch):
    monkeypatch.setattr(splitting, "BATCH_ITEMS", 10)
    patient = Client("shop", url=own_node.address, token=own_node.token)
    hasty = Client("shop", url=own_node.address, token=own_node.token, deadline="400ms")
    doomed = patient.submit("work", accept_undeclared=True)
    many = [Submission("work")] * 25
    for call in (
        lambda client, **again: client.submit("work", **again),
        lambda client, **again: client.submit_many(many, **again),
        lambda client, **again: client.cancel(doomed, **again),
    ):
        own_node.freeze()
        with pytest.raises(Unavailable, match="outcome is unknown") as caught:
            call(hasty)
        own_node.thaw()
        assert caught.value.outcome_unknown
        assert repr(caught.value.request_id) in str(caught.value)
        answer = call(patient, request_id=caught.value.request_id)
    assert (answer, len(waiting(patient))) == ("cancelled", 26)


def test_calls_in_flight_through_a_crash_succeed_once(own_node):
    client = Client("shop", url=own_node.address, token=own_node.token, deadline=60)
    awaited = client.submit("work", accept_undeclared=True)
    acknowledged, done = [], threading.Event()

    def keep_submitting(size):
        while not done.is_set():
            one = size == 1
            runs = (
                [client.submit("work")] if one else client.submit_many([Submission("work")] * size)
            )
            acknowledged.extend(run.id for run in runs)

    with ThreadPoolExecutor(5) as threads:
        waiter = threads.submit(client.wait, awaited, timeout=60)
        workers = [threads.submit(keep_submitting, size) for size in (1, 1, 1, 5)]
        try:
            wait_until(lambda: len(acknowledged) > 50)
            own_node.restart()
        finally:
            done.set()
        for worker in workers:
            worker.result()
        client.cancel(awaited)
        assert waiter.result().state == "cancelled"
    assert sorted(run.id for run in waiting(client)) == sorted(acknowledged)


def test_a_used_client_works_after_a_fork(client, node, processes):
    script = [sys.executable, "-m", "tests.client.forking", client.app]
    server = processes.run(script, env=node.client_env)
    assert server.wait() == 0, server.output
    assert len(waiting(client)) == int(server.output.split()[-1])


def test_ctrl_c_as_a_call_starts_leaves_the_client_able_to_call_and_to_close(client, monkeypatch):
    start_thread = grpc._channel._run_channel_spin_thread

    def interrupted(state):
        signal.raise_signal(signal.SIGINT)
        start_thread(state)

    run = client.submit("work", delay="1d")
    client.close()  # A new channel has yet to start its thread.
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(grpc._channel, "_run_channel_spin_thread", interrupted)
        client.wait(run)
    client.cancel(run)
    assert client.wait(run).state == "cancelled"
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
