"""The checker passes a faultless history, and catches each way of breaking a promise."""

import pytest

from tests.chaos.checker import check
from tests.chaos.evidence import (
    FOR_EVER,
    Absence,
    Answer,
    Attempt,
    Cancel,
    ClockStep,
    Evidence,
    Policy,
    Run,
    Start,
    Submit,
)

S = 1_000_000
DUE = 100 * S
RUN, EXECUTOR, OTHER_EXECUTOR = 1, 71, 72


def history(*attempts, job="thrice", state="succeeded", **more):
    """One submitted run. An attempt is (seconds after due, handler's outcome, SQL's outcome).

    Each lasts a second, and the first is on `EXECUTOR`.
    """
    evidence = Evidence(
        {"thrice": Policy(), "once": Policy(attempts=1)}, {}, until=1000 * S, **more
    )
    evidence.submits = [Submit("a", job, DUE, DUE - S, answers=[Answer(RUN, True, DUE)])]
    evidence.runs = [Run(RUN, job, state, DUE, "a", attempt_id=len(attempts))]
    for number, (seconds, outcome, recorded) in enumerate(attempts, 1):
        executor, at = EXECUTOR if number == 1 else OTHER_EXECUTOR, DUE + round(seconds * S)
        ended_at = at + S if outcome else FOR_EVER
        evidence.starts.append(Start(RUN, number, executor, DUE, at, ended_at, outcome))
        if recorded:
            ended_at = at + (11 * S if recorded == "lost" else S)
            evidence.attempts.append(Attempt(RUN, number, executor, recorded, at, ended_at))
    return evidence


def success(seconds=0):
    return seconds, "succeeded", None


def failure(seconds=0):
    return seconds, "failed", "failed"


LOST, SNOOZED = (0, None, "lost"), (0, "snoozed", "snoozed")
INTERRUPTED = (0, "interrupted", "interrupted")
KILLED = [Absence(EXECUTOR, DUE + S)]


def cancelled(effect, seconds, *attempts, state="cancelled", **more):
    cancels = [Cancel(RUN, DUE + round(seconds * S), effect)]
    return history(*attempts, state=state, cancels=cancels, **more)


def ticking(*seconds, skipped=None, lasting=0, may_overlap=False):
    """A job that should have ticked at 1, 2 and 3 s."""
    policy = Policy(period=S, overlap="allow" if may_overlap else "skip")
    evidence = Evidence({"tick": policy}, {"tick": range(S, 3 * S + 1, S)}, until=3 * S)
    for number, due_at in enumerate(round(each * S) for each in seconds):
        evidence.runs.append(Run(number, "tick", "succeeded", due_at, attempt_id=number))
        times = due_at, due_at, due_at + lasting * S
        evidence.starts.append(Start(number, number, EXECUTOR, *times, "succeeded"))
    if skipped:
        evidence.runs.append(
            Run(9, "tick", "skipped", skipped[0] * S, skipped_through=skipped[1] * S)
        )
    return evidence


def changed(change):
    change(evidence := history(success()))
    return evidence


KEPT = {
    "plain": history(success()),
    "retried": history(failure(), success(2)),
    "used up": history(failure(), failure(2), failure(4), state="failed"),
    "once, snoozed": history(SNOOZED, success(2), job="once"),
    "killed": history(LOST, success(12), absences=KILLED),
    "once, killed": history(LOST, job="once", state="failed", absences=KILLED),
    "long away": history(LOST, success(12), absences=[Absence(EXECUTOR, DUE, DUE + 14 * S)]),
    "drained": history(INTERRUPTED, success(2), drains={EXECUTOR: DUE}),
    "clock ahead": history(success(-1), clock_steps=[ClockStep(S, 0)]),
    "cancelled": cancelled("cancelled", -1),
    "cancelled between tries": cancelled("cancelled", 2, failure()),
    "cancelled when claimed": cancelled("already_started", -0.01, success(), state="succeeded"),
    "ticks": ticking(1, 2, 3),
    "overlapping ticks": ticking(1, 2, 3, lasting=2, may_overlap=True),
    "skipped ticks": ticking(3, skipped=(1, 2)),
}

BROKEN = [
    (1, "SQL does not hold", changed(lambda it: it.runs.clear())),
    (1, "several runs", changed(lambda it: it.runs.append(Run(2, "once", "waiting", DUE, "a")))),
    (1, "by nobody", changed(lambda it: it.submits.clear())),
    (1, "stored 2 times", changed(lambda it: it.runs.append(it.runs[0]))),
    (1, "different answers", changed(lambda it: it.submits[0].answers.append(Answer(2, True, 0)))),
    (1, "nothing was stored", changed(lambda it: setattr(it.submits[0], "refused", True))),
    (1, "but SQL holds", changed(lambda it: setattr(it.runs[0], "key", "another"))),
    (1, "but made", changed(lambda it: setattr(it.submits[0].answers[0], "created", False))),
    (1, "long after", history(state="waiting")),
    (1, "did not succeed", history()),
    (1, "attempts left", history(failure(), state="failed")),
    (1, "nobody cancelled", history(state="cancelled")),
    (2, "neither a run nor a record", ticking(1, 3)),
    (2, "has 2 runs", ticking(1, 2, 2, 3)),
    (2, "has 2 runs or records", ticking(2, 3, skipped=(1, 2))),
    (2, "for no reason", ticking(3, skipped=(1, 2), may_overlap=True)),
    (2, "not a tick", ticking(1, 1.5, 2, 3)),
    (3, "1 µs early", history(success(-0.000_001))),
    (3, "early", history(success(-60), clock_steps=[ClockStep(3600 * S, 0)])),
    (3, "early", history(success(-1), clock_steps=[ClockStep(S, 0, S)])),
    (3, "sooner than", changed(lambda it: setattr(it.submits[0], "not_before", DUE + 1))),
    (3, "handler was told", changed(lambda it: setattr(it.starts[0], "due_at", 0))),
    (4, "no record of why", history(success(), success(2))),
    (4, "as the same attempt", changed(lambda it: it.starts.append(it.starts[0]))),
    (4, "recorded as failed", history((0, "succeeded", "failed"), success(2))),
    (4, "executor was there", history(failure(), success(0.5))),
    (4, "no attempts left", history(failure(), failure(2), failure(4), success(6))),
    (4, "was dropped", history(success(), state="waiting")),
    (4, "recorded as interrupted", history(INTERRUPTED, success(2))),
    (4, "recorded as lost", history(LOST, job="once", state="failed")),
    (
        4,
        "recorded as lost",
        history(success(), losses=[Attempt(RUN, 1, EXECUTOR, "lost", DUE, DUE)]),
    ),
    (4, "recorded as killed", cancelled("already_started", 0.5, (0, "interrupted", "killed"))),
    (4, "attempts=1", history(LOST, success(12), job="once", absences=KILLED)),
    (4, "attempts=1", history(INTERRUPTED, success(2), job="once", drains={EXECUTOR: DUE})),
    *(
        (4, "executor was there", history(LOST, success(12), absences=[absence]))
        for absence in (
            Absence(OTHER_EXECUTOR, DUE),
            Absence(EXECUTOR, DUE, DUE + 9 * S),
            Absence(EXECUTOR, DUE - 20 * S, DUE - S),
            Absence(EXECUTOR, DUE + 20 * S),
        )
    ),
    (5, "but then came", cancelled("cancelled", -0.01, failure())),
    (5, "in the middle of", cancelled("cancelled", 0.5, failure())),
    (5, "but then came", cancelled("already_started", 0.5, failure(), failure(2))),
    (5, "but then came", cancelled("already_started", -1, failure())),
    (5, "but then came", cancelled("already_ended", -1, success(), state="succeeded")),
    (5, "but the run is succeeded", cancelled("cancelled", 2, success(), state="succeeded")),
    (5, "not_found", cancelled("not_found", 2, success(), state="succeeded")),
]


@pytest.mark.parametrize("name", KEPT)
def test_what_the_promises_allow_passes(name):
    assert check(KEPT[name]) == []


@pytest.mark.parametrize(
    ("promise", "words", "evidence"), BROKEN, ids=[f"{each[0]} {each[1]}" for each in BROKEN]
)
def test_a_broken_promise_is_caught(promise, words, evidence):
    found = check(evidence)
    assert [each for each in found if each.promise == promise and words in each.what], found
