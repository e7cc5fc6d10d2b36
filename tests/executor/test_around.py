"""Wrappers run around every handler, in its own thread or task."""

import asyncio
import contextlib
import threading

from tests.executor.helpers import ended, log_of, outcomes
from tickwell import GiveUp, Retry


def test_wrappers_nest_in_order_in_the_handlers_own_thread(node, app):
    local = threading.local()

    @app.around
    def outer(run):
        local.job = run.job
        print("outer")
        yield
        print("/outer")

    @app.around(only="async")
    async def for_tasks(run):
        print("task")
        yield
        await asyncio.sleep(0)
        print("/task")

    @app.around(only="def")
    @contextlib.contextmanager
    def for_threads(run):
        print("thread")
        yield
        print("/thread")

    @app.job
    async def coroutine():
        print(local.job)

    @app.job
    def function():
        print(local.job)

    with app.executor():
        logs = [log_of(node, ended(node, job.submit())).split() for job in (coroutine, function)]
    assert logs == [
        ["outer", "task", "coroutine", "/task", "/outer"],
        ["outer", "thread", "function", "/thread", "/outer"],
    ]


def test_a_wrapper_sees_the_exception_and_can_change_it(node, app):
    @app.around
    def hopeless(run):
        try:
            yield
        except KeyError as error:
            raise GiveUp(f"{error} is gone") from error

    job = app.job(lambda: {}["order"], name="look_up")
    with app.executor():
        run = ended(node, job.submit())
    assert (outcomes(run), run.error) == (["gave_up"], "'order' is gone")


def test_a_wrapper_that_forgets_to_yield_is_named(node, app):
    @app.around
    def forgetful(run): ...

    job = app.job(lambda: None, name="work", retry=Retry(attempts=1))
    with app.executor():
        assert "The wrapper forgetful returned None" in ended(node, job.submit()).error
