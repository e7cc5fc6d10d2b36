"""Whatever a handler does, its attempt ends, and the node is told how."""

import asyncio
import functools
import json
import sys
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import pytest

from tests.executor.helpers import ended, outcomes, state
from tickwell import GiveUp, Retry, Snooze, Submission, current_run
from tickwell.values.limits import TEXT_BYTES

ONCE = Retry(attempts=1)


class Unprintable(Exception):
    def __str__(self):
        raise SystemExit

    __repr__ = __str__


@dataclass
class Receipt:
    total: int


@pytest.fixture(params=["async", "def"])
def declare(request, app):
    """Declares a plain function as each kind of handler in turn."""

    def declare(function, **options):
        @functools.wraps(function)
        async def as_task(**arguments):
            return function(**arguments)

        return app.job(as_task if request.param == "async" else function, **options)

    return declare


def test_any_exception_fails_the_attempt_and_not_the_executor(node, app, declare):
    errors = {
        "ValueError: no stock": ValueError("no stock"),
        "SystemExit: 3": SystemExit(3),
        "KeyboardInterrupt": KeyboardInterrupt(),
        "CancelledError": asyncio.CancelledError(),
        "GeneratorExit": GeneratorExit(),
        "StopAsyncIteration": StopAsyncIteration(),
        "Unprintable: <unprintable Unprintable>": Unprintable(),
        "OSError: a\\x00b\\udcff": OSError("a\0b\udcff"),
    }

    def fail(which):
        raise errors[which]

    job = declare(fail, retry=ONCE)
    with app.executor():
        for which, run in [(which, job.submit(which)) for which in errors]:
            run = ended(node, run)
            assert (state(run), run.error) == ("failed", which)
            assert "raise errors[which]" in run.attempts[0].traceback
            assert "tickwell/executor" not in run.attempts[0].traceback


def test_a_burst_of_huge_errors_is_cut_and_blocks_nothing(node, app):
    @app.job(retry=ONCE)
    async def fail():
        raise ValueError("head" + "订" * 100_000 + "tail")

    submissions = [Submission("fail")] * 40
    with app.executor() as executor:
        executor.wait_connected()
        for run in app.client.submit_many(submissions):
            error = ended(node, run).error
            assert len(error.encode()) <= TEXT_BYTES
            assert error.startswith("ValueError: head") and error.endswith("tail")
            assert "[... cut ...]" in error


def test_any_return_value_succeeds(node, app, declare):
    circular = []
    circular.append(circular)
    values = [
        (Receipt(5), {"total": 5}),
        (0, 0),
        ({"kind": int}, {"kind": "<class 'int'>"}),
        (circular, "[[...]]"),
        (Unprintable(), "<unprintable Unprintable>"),
        ("\udcff", "'\\udcff'"),
        ("x" * 100_000, None),
    ]
    job = declare(lambda index: values[index][0], name="give")
    with app.executor():
        runs = [ended(node, run) for run in [job.submit(index) for index in range(len(values))]]
    assert {state(run) for run in runs} == {"succeeded"}
    *results, huge = [json.loads(run.result_json) for run in runs]
    assert results == [expected for _, expected in values[:-1]]
    assert "[... cut ...]" in huge


def test_retries_and_snoozes_as_the_handler_sees_them(node, app, declare):
    seen = []

    def poll():
        run = current_run()
        seen.append((run.id, run.job, run.key, run.due_at, run.attempt, run.snoozes))
        raise [Snooze("10ms"), ValueError(), GiveUp("no such payment")][len(seen) - 1]

    job = declare(poll, retry=Retry(9, delay="10ms"))
    due_at = datetime.now(UTC) + timedelta(milliseconds=200)
    with app.executor():
        run = ended(node, job.using(at=due_at, key="k").submit())
    assert outcomes(run) == ["snoozed", "failed", "gave_up"]
    assert (state(run), run.error) == ("failed", "no such payment")
    assert [each[4:] for each in seen] == [(1, 0), (1, 1), (2, 1)]
    assert {each[:3] for each in seen} == {(run.id, "poll", "k")}
    assert len({each[3] for each in seen}) == 1 and seen[0][3] >= due_at


def test_an_argument_that_does_not_fit_fails_the_attempt(node, app, declare):
    def close(order_id: int): ...

    job = declare(close, retry=ONCE)
    with app.executor():
        run = ended(node, job.submit("forty-two"))
    assert state(run) == "failed"
    assert "argument 'order_id' is \"forty-two\"" in run.error


def test_what_a_handlers_own_task_raises_is_the_handlers(node, app):
    async def leave():
        sys.exit(1)

    async def give_up():
        raise GiveUp("from a group")

    @app.job(retry=ONCE)
    async def exits():
        await asyncio.create_task(leave())

    @app.job
    async def grouped():
        async with asyncio.TaskGroup() as group:
            group.create_task(give_up())

    with app.executor():
        assert ended(node, exits.submit()).error == "SystemExit: 1"
        assert outcomes(ended(node, grouped.submit())) == ["gave_up"]


def test_a_coroutine_that_nothing_awaits_is_no_success(node, app):
    async def work(): ...

    job = app.job(lambda: work(), name="decorated", retry=ONCE)
    with app.executor():
        assert "returned a coroutine" in ended(node, job.submit()).error
