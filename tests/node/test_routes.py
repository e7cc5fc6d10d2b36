"""Routes and labels choose among executors."""

from collections import Counter

import pytest

from tests.node.shop import Shop
from tests.node.test_overlap import take_any
from tests.waiting import wait_until
from tickwell.v1 import types_pb2 as pb


def crew(shop, route, names="bac", **options):
    job = {"job": {"route": pb.Route.Value(f"ROUTE_{route}")}}
    return {name: shop.executor(job, name=name, **options) for name in names}


def go(shop, executors, count=1, *, finish=True, **fields):
    """The names of the executors that so many runs go to, one after another."""
    chosen = ""
    for _ in range(count):
        shop.submit(**fields)
        executor, start = take_any(*executors.values())
        chosen += executor.name
        if finish:
            executor.finish(start)
    return chosen


@pytest.mark.parametrize(
    ("route", "expected"),
    [
        ("FIRST", "aaaaaa"),
        ("LAST", "cccccc"),
        ("FAILOVER", "aaaaaa"),
        ("ROUND_ROBIN", "abcabc"),
        ("LRU", "abcabc"),
        ("LFU", "abcabc"),
    ],
)
def test_a_route_chooses_as_it_says(lite, route, expected):
    assert go(lite, crew(lite, route), 6) == expected


def test_random_uses_them_all(lite):
    assert set(go(lite, crew(lite, "RANDOM", "ab"), 30)) == {"a", "b"}


def test_lfu_makes_up_for_a_busy_spell_but_does_not_flood_a_newcomer(lite):
    executors = crew(lite, "LFU", "ab", slots=1)
    lite.submit()
    _, held = take_any(executors["a"])
    assert go(lite, executors, 3) == "bbb"
    executors["a"].finish(held)
    assert go(lite, executors, 2) == "aa"
    executors |= crew(lite, "LFU", "c", slots=1)
    assert Counter(go(lite, executors, 6)) == {"a": 2, "b": 2, "c": 2}


def test_when_its_executor_is_full_first_waits_and_failover_moves_on(lite):
    executors = crew(lite, "FIRST", "ab", slots=1)
    lite.submit_many([{}] * 2)
    start = executors["a"].take()
    lite.let_turns_pass()
    assert not executors["b"].starts
    executors["a"].finish(start)
    executors["a"].take()
    lite.edit(route=pb.ROUTE_FAILOVER)
    assert go(lite, executors) == "b"


def test_busy_over_takes_the_first_that_is_idle_and_waits_if_none_is(lite):
    executors = crew(lite, "BUSY_OVER", "ab")
    lite.submit_many([{}] * 3)
    _, on_b = executors["a"].take(), executors["b"].take()
    lite.let_turns_pass()
    assert [len(each.held) for each in executors.values()] == [1, 1]
    executors["b"].finish(on_b)
    executors["b"].take()


def test_a_key_keeps_its_executor_through_a_restart_and_only_a_leavers_keys_move(own_node):
    with Shop(own_node) as shop:
        executors = crew(shop, "HASH")
        keys = [f"user-{n}" for n in range(15)]
        homes = {key: go(shop, executors, key=key) for key in keys}
        assert set(homes.values()) == {"a", "b", "c"}

        shop.pause()
        shop.submit_many([{"key": key} for key in keys])
        own_node.restart()
        shop.resume()
        for executor in executors.values():
            executor.connect(own_node)
        for name, executor in executors.items():
            mine = {key for key in keys if homes[key] == name}
            starts = executor.take(len(mine))
            assert {start.key for start in starts} == mine
            executor.finish(starts)

        executors.pop("b").leave()
        for key in keys:
            assert go(shop, executors, key=key) == homes[key] or homes[key] == "b"


def test_a_key_whose_executor_is_full_holds_up_no_other_key(lite):
    executors = crew(lite, "HASH", "ab", slots=1)
    homes = {f"k{n}": go(lite, executors, key=f"k{n}") for n in range(16)}
    on_a, on_b = ([key for key in homes if homes[key] == name] for name in "ab")
    lite.submit_many([{"key": key} for key in (*on_a, on_b[0])])
    assert executors["b"].take().key == on_b[0]


def test_labels_narrow_the_executors(lite):
    job = {"job": {"labels": {"gpu": "yes"}}}
    plain = lite.executor(job, labels={"gpu": "no"})
    run = lite.submit()
    lite.let_turns_pass()
    assert not plain.starts and not lite.job().offered
    assert lite.executor(job, labels={"gpu": "yes", "zone": "b"}).take().run_id == run.run_id
    labels = wait_until(
        lambda: [dict(e.labels) for e in lite.node.status().executors if e.name == plain.name]
    )
    assert labels == [{"gpu": "no"}]


def test_a_backlog_goes_to_many_executors_in_long_messages_and_is_still_spread(lite):
    executors = [lite.executor({"job": {}}, slots=400) for _ in range(20)]
    lite.pause()
    lite.submit_many([{}] * 4000)
    lite.resume()
    wait_until(lambda: sum(len(each.starts) for each in executors) == 4000)
    assert {len(each.starts) for each in executors} == {200}
    # They come in four turns, and an executor that got some from each would have had four.
    for each in executors:
        assert len({each.planned[start.attempt_id] for start in each.starts}) <= 2
