"""The checker passes what job options and the outbox allow, and catches what they do not."""

import pytest

from tests.chaos.checker import check
from tests.chaos.evidence import FOR_EVER, Absence, Cancel, ClockStep
from tests.chaos.stories import (
    EXECUTOR,
    S,
    Story,
    delayed,
    diamond,
    killed,
    ordered,
    queue_that_skips,
    replaced_after,
    started_at,
    wholes,
)
from tests.chaos.traffic import FEATURES, traffic, untested

OK, FAILED, CANCELLED, WAITING = "succeeded", "failed", "cancelled", "waiting"
GOES_ON = {"outcome": None, "ended_at": FOR_EVER}
LEFT, RIGHT = {"left": 1}, {"right": [3, 4]}

KEPT = {
    "one after another": started_at(0, 1, overlap="skip"),
    "beside a lost attempt": started_at(0, 12, lasting=20, overlap="skip").lose(1, at=11),
    "shards of one whole": wholes(overlap="skip"),
    "at the limit": started_at(0, 0, 1, limit=2),
    "a queue": started_at(0, 2, due=(0, 1), overlap="queue"),
    "a full queue": queue_that_skips(cap=2),
    "replaced by the next tick": replaced_after(1),
    "at the rate": started_at(0, 1, 2, spacing=S),
    "held up on the way": started_at(2, 2, 2, spacing=S),
    "a failed shard": wholes(OK, FAILED, state=FAILED),
    "a broadcast": wholes(OK, OK, OK, shards="broadcast"),
    "after all": diamond(),
    "after the first": diamond(any_parent=True, at=1, parents=LEFT),
    "after the only one": diamond(FAILED, any_parent=True, parents=RIGHT),
    "withheld": diamond(FAILED, children=0),
    "a fixed delay": delayed(0, 3, 6),
    "a fixed delay on a clock set back": started_at(
        1, 1.6, 40, due=(1, 0.1, 40), lasting=0.1, fixed_delay=S // 2
    ).having(clock_steps=[ClockStep(-3 * S // 2, S)], until=S),
    "killed": killed(),
    "killed on a dead executor": killed(stops=False).having(absences=[Absence(EXECUTOR, 0)]),
    "an order's life": ordered("keep keep replace hurry", ("0", CANCELLED), ("2", OK)),
    "rolled back": ordered("~keep keep ~cancel", ("1", WAITING)),
    "cancelled and placed again": ordered("keep cancel keep", ("0", CANCELLED), ("2", WAITING)),
}

BROKEN = [
    *(
        ("overlap", "twice at once", started_at(0, 0.9, overlap=policy))
        for policy in ("skip", "queue", "replace")
    ),
    ("overlap", "twice at once", started_at(0, 12, lasting=20, overlap="skip").lose(1, at=13)),
    (
        "overlap",
        "twice at once",
        started_at(0, 12, lasting=20, overlap="skip").having(absences=[Absence(EXECUTOR, 0)]),
    ),
    ("overlap", "twice at once", wholes(due=(0, 0.5), overlap="skip")),
    ("overlap", "limit of 2", started_at(0, 0, 0.9, limit=2)),
    ("overlap", "limit of 1", wholes(limit=1)),
    ("overlap", "went before", started_at(3, 1, due=(0, 1), overlap="queue")),
    ("overlap", "only 2 runs ahead", queue_that_skips(cap=3)),
    (1, "nobody cancelled", replaced_after(0.9)),
    (4, "recorded as killed", replaced_after(0.9)),
    ("rate", "3 attempts", started_at(0, 1, 1.9, spacing=S)),
    ("rate", "over its rate", started_at(*[60] * 10, spacing=S)),
    ("shards", "without being split", started_at(0, shards=2)),
    ("shards", "should have 3", wholes(shards=3)),
    ("shards", "should have 2", wholes().but("runs", 2, shard=0)),
    ("shards", "should have 2", wholes(shards="broadcast").but("runs", 2, shards=3)),
    ("shards", "was told", wholes().but("starts", 1, shard=0)),
    ("shards", "was told", wholes().but("starts", 1, shards=3)),
    ("shards", "does not hold", wholes().but("runs", 2, whole_id=9)),
    ("shards", "is succeeded, but", wholes(OK, FAILED)),
    ("shards", "is failed, but", wholes(state=FAILED)),
    ("shards", "is cancelled, but", wholes(OK, FAILED, state=CANCELLED)),
    ("shards", "has the result", wholes().but("runs", 0, result=[3, 2])),
    (5, "but then came", wholes(due=[9]).having(cancels=[Cancel(1, 0, "already_started")])),
    ("after", "has 0 runs", diamond(children=0)),
    ("after", "has 0 runs", diamond(FAILED, any_parent=True, children=0)),
    ("after", "has 2 runs", diamond(children=2)),
    ("after", "has 2 runs", diamond(any_parent=True, children=2)),
    ("after", "has 1 runs", diamond(FAILED)),
    ("after", "has 1 runs", diamond().but("runs", 4, due_at=S)),
    ("after", "before the end", diamond(at=1.9)),
    ("after", "before the end", diamond(any_parent=True, at=0.9, parents=LEFT)),
    ("after", "not given", diamond(parents=LEFT)),
    ("after", "not given", diamond(parents=RIGHT | {"left": 7})),
    ("after", "not given", diamond(any_parent=True, parents={})),
    ("after", "not given", diamond(FAILED, any_parent=True)),
    ("fixed_delay", "has stalled", delayed()),
    ("fixed_delay", "has stalled", delayed(0, 3)),
    ("fixed_delay", "ended a stall", delayed(0, 90)),
    ("fixed_delay", "1 µs early", delayed(0, 3, 5.999_999)),
    ("fixed_delay", "1 µs early", delayed(0, 3, 6).but("starts", 0, ended_at=S + 1)),
    ("fixed_delay", "before the end", delayed(0, 3, 6).but("runs", 0, ended_at=None)),
    ("fixed_delay", "was skipped", delayed(0, 3, 6).but("runs", 1, state="skipped")),
    ("kill", "goes on", killed(stops=False)),
    ("kill", "goes on", killed(stops=False).lose(1, at=11)),
    ("kill", "goes on", replaced_after(1).but("starts", 0, **GOES_ON)),
    ("outbox", "made 0 runs", ordered("keep")),
    ("outbox", "made 2 runs", ordered("keep cancel", ("0", CANCELLED), ("0", WAITING))),
    ("outbox", "was rolled back", ordered("~keep", ("0", WAITING))),
    ("outbox", "is cancelled and not", ordered("keep ~cancel", ("0", CANCELLED))),
    ("outbox", "is waiting and not", ordered("keep cancel", ("0", WAITING))),
    ("outbox", "is cancelled and not", ordered("keep replace", ("0", WAITING), ("1", CANCELLED))),
    ("outbox", "key taken", ordered("keep keep", ("1", WAITING))),
    ("outbox", "not what was written", ordered("keep", ("0", WAITING)).but("entries", 0, due_at=S)),
    ("outbox", "not drained", ordered("").having(outbox_backlog=1)),
]


@pytest.mark.parametrize("name", KEPT)
def test_what_the_features_allow_passes(name):
    assert check(KEPT[name]) == []


@pytest.mark.parametrize(
    ("promise", "words", "evidence"), BROKEN, ids=[f"{each[0]} {each[1]}" for each in BROKEN]
)
def test_a_broken_feature_is_caught(promise, words, evidence):
    found = check(evidence)
    assert [each for each in found if each.promise == promise and words in each.what], found


def test_a_feature_that_saw_no_traffic_is_named():
    assert len(untested(Story())) == len(FEATURES)
    seen = {feature for feature, count in traffic(diamond()).items() if count}
    assert seen == {"a whole that succeeded", "a child of all its parents"}
    assert "The trial never saw a limit reached." in untested(started_at(0, 1, limit=2))
