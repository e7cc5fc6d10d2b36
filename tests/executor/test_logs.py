"""What a handler logs or prints goes to its run's log once, and still to the process's output."""

import asyncio
import logging
import re
import sys
import threading

import pytest

from tests.executor.helpers import ended, log_of
from tests.waiting import wait_until
from tickwell.values.limits import MIB


@pytest.fixture
def logger():
    """One that does not propagate, so only its own handlers see its records."""
    logger = logging.getLogger("tests.private")
    logger.propagate = False
    logger.setLevel(logging.INFO)
    yield logger
    logger.handlers.clear()


def without_times(text):
    return re.sub(r"\d{4}-\d\d-\d\dT[\d:.]+Z ", "", text)


def test_everything_goes_once_to_each_place(node, app, logger, capsys):
    @app.job
    def chatty():
        print("out", 1)
        print("err", file=sys.stderr)
        logger.handlers = []
        logger.warning("with no handler")
        logger.handlers = [logging.StreamHandler(sys.stdout)]
        logger.info("to %s", "stdout")
        logger.debug("below the level")
        sys.stdout.buffer.write(b"bytes\0\n")

    with app.executor():
        run = ended(node, chatty.submit())
    assert without_times(log_of(node, run)).splitlines() == [
        "out 1",
        "err",
        "WARNING tests.private: with no handler",
        "INFO tests.private: to stdout",
        "bytes\\x00",
    ]
    out, err = capsys.readouterr()
    assert out == "out 1\nto stdout\nbytes\0\n"
    assert err == "err\nwith no handler\n"


def test_a_logged_exception_has_its_traceback_and_the_host_keeps_its_own_format(node, app, logger):
    class Terse(logging.Formatter):
        def formatException(self, exc_info):
            return "(terse)"

    lines = []
    handler = logging.Handler()
    handler.emit = lambda record: lines.append(Terse().format(record))
    logger.handlers = [handler]

    @app.job
    async def careful():
        try:
            {}["missing"]
        except KeyError:
            logger.exception("carrying on")

    with app.executor():
        log = log_of(node, ended(node, careful.submit()))
    assert "carrying on\nTraceback" in log and log.endswith("KeyError: 'missing'\n")
    assert lines == ["carrying on\n(terse)"]


def test_concurrent_runs_never_mix(node, app):
    tasks, threads = asyncio.Barrier(3), threading.Barrier(3)

    @app.job
    async def in_task(word):
        for _ in range(5):
            await tasks.wait()
            await asyncio.to_thread(print, word)

    @app.job
    def in_thread(word):
        for _ in range(5):
            threads.wait(20)
            print(word)

    with app.executor():
        runs = {
            f"{job.name}-{index}": job.submit(f"{job.name}-{index}")
            for job in (in_task, in_thread)
            for index in range(3)
        }
        for word, run in runs.items():
            print("the host")
            assert log_of(node, ended(node, run)) == f"{word}\n" * 5


def test_the_head_is_live_and_the_tail_is_kept(node, app, capsys):
    go_on = threading.Event()

    @app.job
    def flood():
        print("first")
        go_on.wait(20)
        for _ in range(3000):
            print("é" * 500)
        print("last")

    with app.executor():
        run = flood.submit()
        wait_until(lambda: log_of(node, run) == "first\n")
        go_on.set()
        log = log_of(node, ended(node, run))
    assert MIB - 100 < len(log.encode()) <= MIB
    assert log.startswith("first\né") and log.endswith("é\nlast\n")
    assert len(re.findall(r"\[\.\.\. [\d,]+ bytes cut \.\.\.\]", log)) == 1
    assert capsys.readouterr().out.count("\n") == 3002


def test_a_quiet_run_has_no_log_and_the_hooks_are_gone_afterwards(node, app):
    job = app.job(lambda: None, name="quiet")
    before = (sys.stdout, sys.stderr, logging.Logger.callHandlers, logging.root.handlers[:])
    with app.executor():
        run = ended(node, job.submit())
    assert not node.api.ReadLog(run={"id": run.id}).chunks
    assert before == (sys.stdout, sys.stderr, logging.Logger.callHandlers, logging.root.handlers)
