"""Kills, progress, shards, parents, labels and other names, as a handler sees them."""

import asyncio
import json
import threading
from collections import defaultdict
from contextlib import suppress

import pytest

from tests.executor.helpers import ended, kill, outcomes, state, stored
from tests.waiting import wait_until
from tickwell import App, CurrentRun, InvalidInput, Retry, current_run
from tickwell.executor.flags import options_from
from tickwell.executor.standalone import run_executor
from tickwell.v1.executor_pb2 import Start
from tickwell.v1.types_pb2 import Progress


def test_a_kill_stops_a_task_and_a_tight_loop(node, app):
    started = threading.Semaphore(0)

    @app.job
    async def sleeps():
        started.release()
        await asyncio.sleep(600)

    @app.job
    def spins():
        started.release()
        while True:
            pass

    with app.executor():
        for job in (sleeps, spins):
            run = job.submit()
            assert started.acquire(timeout=20)
            kill(node, run)
            assert (state(ended(node, run)), outcomes(ended(node, run))) == (
                "cancelled",
                ["killed"],
            )


def test_progress_is_shown_and_so_is_a_handler_that_has_not_stopped(node, app, quick_beats):
    done = threading.Event()

    @app.job
    def counts():
        for number in range(1, 1001):
            current_run().progress(number / 1000, f"row {number}")
        done.wait(20)

    @app.job(timeout="10ms", retry=Retry(attempts=1))
    async def deaf():
        while not done.is_set():
            with suppress(asyncio.CancelledError):
                await asyncio.sleep(0.01)

    with app.executor():
        counting, overdue = counts.submit(), deaf.submit()
        wait_until(lambda: stored(node, counting).progress.message == "row 1000")
        assert stored(node, counting).progress == Progress(fraction=1, message="row 1000")
        wait_until(lambda: stored(node, overdue).progress.stopping)
        done.set()
        assert outcomes(ended(node, overdue)) == ["timed_out"]


@pytest.mark.parametrize("wrong", [(50,), (float("nan"),), ("half",), (None, 7)])
def test_wrong_progress_is_refused(wrong):
    with pytest.raises(InvalidInput, match=r"(fraction|message) is .* Give"):
        CurrentRun(Start()).progress(*wrong)


def test_a_handler_knows_its_shard_its_parents_and_the_job_it_stands_in_for(node, app, raw):
    @app.job
    async def describe():
        run = current_run()
        return [run.job, run.shard, run.shards, run.parents]

    with app.executor(labels={"region": "eu"}) as executor:
        executor.wait_connected(20)
        raw.edit("split", handler="describe", shards={"count": 2}, labels={"region": "eu"})
        raw.edit("join", handler="describe", after={"jobs": ["split"]})
        raw.submit("split")
        [joined] = wait_until(lambda: raw.runs(job="join"))
        shards = [["split", 0, 2, {}], ["split", 1, 2, {}]]
        assert json.loads(ended(node, joined).result_json) == ["join", 0, 1, {"split": shards}]


def test_a_renamed_job_runs_what_waited_under_its_old_name(node, app, raw):
    waiting = raw.get(raw.submit("old"))
    app.job(lambda: current_run().job, name="new", was=["old"])
    with app.executor():
        assert ended(node, waiting).result_json == '"new"'


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"lables": {}}, "Did you mean 'labels'"),
        ({"labels": {"zone": 1}}, "as text"),
        ({"allow_scripts": "false"}, "True or False"),
        ({"allow_http": True}, "start of a URL"),
        ({"allow_http": ["billing.internal"]}, "start of a URL"),
        ({"allow_http": "https://me:pw@billing.internal"}, "no login"),
    ],
)
def test_a_wrong_option_says_what_to_give(options, says):
    with pytest.raises(InvalidInput, match=says):
        App("shop").executor(**options)


def test_wrong_flags_say_what_to_write():
    with pytest.raises(InvalidInput, match="Write name=value"):
        options_from(defaultdict(list, label=["eu"]))
    with pytest.raises(InvalidInput, match="--app NAME with --allow-scripts"):
        run_executor(app="shop")
