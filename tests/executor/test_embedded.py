"""An executor inside a service starts and stops with it, and leaves it as it was."""

import asyncio
import signal
import threading

import pytest

from tests.executor.helpers import outcomes, stored
from tests.servers import free_port
from tests.waiting import wait_until
from tickwell import Unauthenticated, WaitTimeout, WrongState


async def test_async_with_runs_handlers_on_the_callers_loop_and_drains(node, app):
    started, tasks_before = asyncio.Event(), asyncio.all_tasks()

    @app.job
    async def work():
        started.set()
        await asyncio.sleep(0.1)

    async with app.executor() as executor:
        await executor.wait_connected()
        run = await work.asubmit()
        await started.wait()
    assert outcomes(stored(node, run)) == ["succeeded"]
    assert not [task for task in asyncio.all_tasks() - tasks_before if "tickwell" in repr(task)]


def test_start_and_stop_leave_no_thread_or_signal_handler(node, app):
    job, done = app.job(lambda: done.set(), name="work"), threading.Event()
    handler = signal.getsignal(signal.SIGTERM)
    executor = app.executor()
    executor.stop()
    for _ in range(2):
        done.clear()
        executor.start()
        with pytest.raises(WrongState, match="already running"):
            executor.start()
        run = job.submit()
        assert done.wait(20)
        executor.stop()
        executor.stop()
        assert outcomes(stored(node, run)) == ["succeeded"]
    assert signal.getsignal(signal.SIGTERM) == handler
    wait_until(lambda: not [each for each in threading.enumerate() if "tickwell" in each.name])


def test_a_service_starts_before_any_node_does(processes, sqlite_url, app, caplog):
    port = free_port()
    app.configure(url=f"127.0.0.1:{port}")
    app.job(lambda: None, name="work")
    with app.executor() as executor:
        with pytest.raises(WaitTimeout, match="connection refused"):
            executor.wait_connected("500ms")
        node = processes.node(sqlite_url, port=port)
        executor.wait_connected(20)
        assert node.api.GetJob(app=app.name, job="work").job.name == "work"
    assert caplog.text.count("Cannot reach a leader") == 1


def test_a_refusal_is_logged_and_raised_only_to_those_who_wait(app, caplog):
    app.configure(token="wrong")
    app.job(lambda: None, name="work")
    with app.executor() as executor, pytest.raises(Unauthenticated):
        executor.wait_connected()
    assert "The executor has stopped" in caplog.text


SERVICES = {
    "a thread, with no handler of the host's": (
        "app.executor().start().wait_connected(); print('connected'); idle()",
        -signal.SIGTERM,
    ),
    "a thread, and a host that exits in its handler": (
        "signal.signal(signal.SIGTERM, lambda *_: sys.exit(7))\n"
        "app.executor().start().wait_connected(); print('connected'); idle()",
        7,
    ),
    "a thread, and a host that sets its handler later": (
        "app.executor().start().wait_connected()\n"
        "signal.signal(signal.SIGTERM, lambda *_: sys.exit(7))\n"
        "print('connected'); idle()",
        7,
    ),
    "the host's loop, with the loop's handler": (
        "async def main():\n"
        "    stop = asyncio.Event()\n"
        "    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)\n"
        "    async with app.executor() as executor:\n"
        "        await executor.wait_connected(); print('connected'); await stop.wait()\n"
        "asyncio.run(main())",
        0,
    ),
}


@pytest.mark.parametrize("kind", SERVICES)
def test_sigterm_drains_and_then_does_what_the_host_meant(node, shop, kind):
    code, status = SERVICES[kind]
    service = shop.service(node, code)
    run = shop.start(node, "in_task")
    service.signal(signal.SIGTERM)
    wait_until(lambda: shop.is_draining(node))
    shop.release()
    assert service.wait() == status
    assert outcomes(stored(node, run)) == ["succeeded"]
    assert "Traceback" not in service.output
