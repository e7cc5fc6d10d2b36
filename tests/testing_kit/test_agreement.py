"""The kit and a real node answer the same random calls alike, and end with the same runs.

A node's clock cannot be moved, so a run is either due at once or days ahead. Each call that makes
one due waits for it to be tried, and handlers make calls of their own while they hold their key.
For a longer search, set KIT_SEEDS.
"""

import os
import random
import re
from datetime import UTC, datetime, timedelta

import pytest

from tests.waiting import wait_until
from tickwell import App, GiveUp, Retry, Snooze, TickwellError, current_run
from tickwell.testing import Kit

CALLS = 80
KEYS = "abcd"
TODAY = datetime.now(UTC)


def random_call(rng, *, in_handler=False):
    kind = rng.choice(["submit"] * 4 + ["cancel", "reschedule"])
    call = {"key": rng.choice(KEYS)}
    if kind != "cancel":
        days = rng.choice([1, 3] if in_handler else [-1, -1, 1, 3])
        call["at"] = TODAY + timedelta(days) if days > 0 else None
        if kind == "reschedule" and days < 0:
            call["delay"] = 0
    if kind == "submit":
        call["if_exists"] = rng.choice(["keep", "replace", "replace", "error"])
        call["priority"] = rng.randint(-1, 1)
        call["expires"] = rng.choice([None, None, "1h", TODAY + timedelta(2)])
        call["request_id"] = rng.choice([None] * 6 + ["x", "y"])
        call["unique_for"] = rng.choice([None, "1h"]) if call["key"] == "d" else None
        call["arguments"] = {"seed": rng.randrange(10**6)}
    return kind, call


class Trial:
    def __init__(self, app):
        self.app = app
        self.answers = []
        self.ids = {}  # Each run's id, and its number among this trial's.
        self.inner_answers = []
        app.job(self.handle, name="job", retry=Retry(2, delay="1d"))

    def handle(self, seed: int):
        run = current_run()
        rng = random.Random(f"{seed} {run.attempt} {run.snoozes}")
        for _ in range(rng.choice([0, 1, 2])):
            kind, call = random_call(rng, in_handler=True)
            self.inner_answers.append(self.answer(kind, call | {"key": run.key}))
        if error := rng.choice([None, None, OSError("down"), GiveUp("no"), Snooze("1d")]):
            raise error
        return [run.attempt, run.snoozes]

    def answer(self, kind, call):
        try:
            return getattr(self.app.client, kind)("job", accept_undeclared=True, **call)
        except TickwellError as error:
            return type(error).__name__, error.field

    def play(self, seed, settle):
        rng = random.Random(seed)
        for _ in range(CALLS):
            kind, call = random_call(rng)
            answer = self.answer(kind, call)
            settle()
            answers, self.inner_answers = [answer, *self.inner_answers], []
            self.answers.append((kind, call, list(map(self.comparable, answers))))
        return self.answers, [self.summary(self.app.client.get(each)) for each in self.ids]

    def comparable(self, answer):
        if isinstance(answer, str | tuple):
            return answer
        return self.ids.setdefault(answer.id, len(self.ids)), answer.created, answer.state

    def summary(self, run):
        error = re.sub(r"\d+", lambda found: str(self.ids[int(found[0])]), run.error or "")
        times = (run.due_at, run.next_attempt_at, run.expires_at)
        days = [time and round((time - TODAY) / timedelta(1)) for time in times]
        outcomes = [(each.number, each.outcome) for each in run.attempts]
        return run.key, run.state, run.priority, run.result, error, days, outcomes


@pytest.mark.parametrize("seed", range(int(os.environ.get("KIT_SEEDS", "1"))))
def test_the_kit_agrees_with_a_node(node, app_name, seed):
    real = App(app_name, url=node.address, token=node.token)
    soon = datetime.now(UTC) + timedelta(hours=1)

    def settled():
        unfinished = real.client.runs(state=["waiting", "running"])
        return all(run.state == "waiting" and run.next_attempt_at > soon for run in unfinished)

    trial = Trial(real)
    with real.executor():
        expected = trial.play(seed, lambda: wait_until(settled, interval=0.002))
    with Kit() as kit:
        found = Trial(App("kit")).play(seed, lambda: kit.run_due(raise_errors=False))
    assert found[0] == expected[0]
    assert found[1] == expected[1]
