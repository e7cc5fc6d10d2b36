"""A sharded run: each shard retries alone, and the whole has one outcome."""

import json

from tests.node.shop import HOUR, ONCE, Shop, quick_retries
from tests.node.test_overlap import TICKING, wait_for_skips
from tests.waiting import wait_until
from tickwell.v1 import types_pb2 as pb

THREE = {"shards": {"count": 3}}
BROADCAST = {"shards": {"broadcast": True}}


def by_shard(starts):
    return sorted(starts, key=lambda start: start.shard)


def test_shards_retry_alone_and_their_results_make_the_wholes(shop):
    executor = shop.executor({"job": {**THREE, **quick_retries(2)}})
    whole = shop.submit(key="k", arguments_json='{"a":1}')
    starts = by_shard(executor.take(3))
    assert [(s.shard, s.shards, s.key, s.arguments_json, s.due_at_us) for s in starts] == [
        (n, 3, "k", '{"a":1}', whole.due_at_us) for n in range(3)
    ]
    executor.finish(starts[2], result_json="2")
    executor.finish(starts[0], result_json='{"n":0}')
    executor.finish(starts[1], pb.OUTCOME_FAILED)
    retry = executor.take()
    assert (retry.shard, retry.number, shop.state(whole)) == (1, 2, "running")
    successor = shop.submit(key="k", if_exists=2, delay_us=HOUR)
    executor.finish(retry)

    ended = shop.wait(whole)
    assert (ended.state, ended.shards) == (pb.RUN_STATE_SUCCEEDED, 3)
    assert ended.result_json == '[{"n":0},null,2]'
    assert [run.id for run in shop.runs()] == [whole.run_id, successor.run_id]
    assert [run.shard for run in shop.runs(whole_id=whole.run_id)] == [0, 1, 2]
    shop.reschedule("k", delay_us=0)
    assert len(executor.take(3)) == 3


def test_retrying_a_failed_whole_runs_only_the_shards_that_failed(shop):
    executor = shop.executor({"job": {**THREE, **ONCE}})
    whole = shop.submit()
    starts = by_shard(executor.take(3))
    executor.finish([starts[0], starts[2]], result_json="7")
    executor.finish(starts[1], pb.OUTCOME_FAILED, error="boom")
    assert shop.wait(whole).error == "1 of 3 shards ended failed. Shard 1: boom"

    retry = shop.api.RetryRun(run=shop.selector(starts[1])).run
    again = executor.take()
    executor.finish(again, result_json="8")
    assert (again.shard, shop.wait(retry).result_json, len(executor.starts)) == (1, "[7,8,7]", 0)
    assert shop.api.RetryRuns(filter={"app": shop.app}).retried == 0


def test_shards_of_a_large_run_get_its_arguments_and_its_parents_results(shop):
    large = json.dumps({"text": "x" * 60_000})
    job = {"shards": {"count": 200}, "after": {"jobs": ["parent"]}, "arguments_json": large}
    executor = shop.executor({"job": job, "parent": {}}, slots=200)
    shop.submit("parent")
    executor.finish(executor.take(), result_json=large)
    seen = {(start.arguments_json, start.parent_results_json) for start in executor.take(200)}
    assert seen == {(large, f'{{"parent":{large}}}')}


def test_killing_a_whole_stops_its_running_shards_and_cancels_the_rest(shop):
    executor = shop.executor({"job": {**THREE, "limit": 1}})
    whole = shop.submit(key="k")
    start = executor.take()
    assert shop.cancel("k", kill=True) == "already_started"
    wait_until(lambda: start.attempt_id in executor.stops)
    executor.finish(start, pb.OUTCOME_KILLED)
    assert (shop.wait(whole).error, len(executor.starts)) == ("It was killed.", 0)
    assert {run.state for run in shop.runs(whole_id=whole.run_id)} == {pb.RUN_STATE_CANCELLED}


def test_a_broadcast_gives_each_executor_a_shard_and_a_leavers_runs_elsewhere(shop):
    a, b, c = (shop.executor({"job": BROADCAST}, name=name, slots=1) for name in "abc")
    wholes = shop.submit_many([{}] * 2)
    firsts = [each.take() for each in (a, b, c)]
    assert [(start.shard, start.shards) for start in firsts] == [(0, 3), (1, 3), (2, 3)]
    a.finish(firsts[0])
    second = a.take()
    a.finish(second)
    shop.let_turns_pass()
    assert (second.shard, len(a.starts)) == (0, 0)  # The other two wait for their own.

    b.draining = True
    b.finish(firsts[1])
    orphan = a.take()
    assert (orphan.shard, orphan.shards) == (1, 3)
    a.finish(orphan)
    c.finish(firsts[2])
    c.finish(c.take())
    assert [shop.wait(whole).state for whole in wholes] == [pb.RUN_STATE_SUCCEEDED] * 2


def test_a_scheduled_whole_is_one_run_for_overlap_and_outlasts_the_leader(own_node):
    with Shop(own_node) as shop:
        executor = shop.executor({"job": {**THREE, **TICKING}}, slots=2)
        first, second = executor.take(2)
        triggered = shop.api.TriggerJob(app=shop.app, job="job").run
        wait_for_skips(shop, 2)
        shop.restart_node()
        executor.finish([first, second])
        third = executor.take()
        shop.let_turns_pass()
        assert (third.due_at_us, len(executor.starts)) == (first.due_at_us, 0)
        executor.finish(third)
        assert {start.due_at_us for start in executor.take(2)} == {triggered.due_at_us}
