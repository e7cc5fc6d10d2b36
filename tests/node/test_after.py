"""Jobs that come after other jobs."""

import json
import random

import pytest

from tests.harness import Api
from tests.node.puppet import Puppet
from tests.node.shop import MS, ONCE, Shop, refused
from tests.node.test_schedules import NIGHTLY
from tickwell.v1 import types_pb2 as pb
from tickwell.values.joins import is_met


def after(*jobs, **fields):
    return {"after": {"jobs": jobs, **fields}}


def cron(text):
    return {"schedule": {"cron": text, "zone": "UTC"}}


def by_job(starts):
    return {start.job: start for start in starts}


def test_a_diamond_joins_once_with_its_parents_results_even_after_a_retry(shop):
    jobs = {"job": {}, "left": {**after("job"), **ONCE}, "right": after("job")}
    jobs["right"]["shards"] = {"count": 2}
    executor = shop.executor(
        {**jobs, "join": {**after("left", "right"), "arguments_json": '{"a":1}'}}
    )
    root = shop.submit()
    executor.finish(executor.take(), result_json='"root"')
    starts = executor.take(3)
    assert {(s.due_at_us, s.parent_results_json) for s in starts} == {
        (root.due_at_us, '{"job":"root"}')
    }
    left = by_job(starts)["left"]
    executor.finish([start for start in starts if start != left], result_json="1")
    executor.finish(left, pb.OUTCOME_FAILED)
    shop.let_turns_pass()
    assert not executor.starts

    shop.api.RetryRun(run=shop.selector(left))
    retry = executor.take()
    assert retry.parent_results_json == '{"job":"root"}'
    executor.finish(retry, result_json="not JSON")
    join = executor.take()
    assert (join.job, join.due_at_us, join.arguments_json) == ("join", root.due_at_us, '{"a":1}')
    assert json.loads(join.parent_results_json) == {"left": "not JSON", "right": [1, 1]}
    assert shop.get(join).origin == pb.ORIGIN_PARENT
    shop.let_turns_pass()
    assert not executor.starts


def test_any_parent_is_enough_and_the_others_add_no_run(shop):
    executor = shop.executor({"a": {}, "b": {}, "child": after("a", "b", any=True)})
    shop.submit_many([{"job": "a"}, {"job": "b"}])
    starts = by_job(executor.take(2))
    executor.finish(starts["b"])
    assert executor.take().parent_results_json == '{"b":null}'
    executor.finish(starts["a"])
    shop.let_turns_pass()
    assert not executor.starts


def test_only_runs_with_one_due_time_are_joined_and_a_restart_forgets_none(own_node):
    with Shop(own_node) as shop:
        executor = shop.executor({"a": {}, "b": {}, "child": after("a", "b")})
        shop.submit("b")
        pair = shop.submit_many([{"job": job, "delay_us": 5 * MS} for job in "ab"])
        starts = {start.run_id: start for start in executor.take(3)}
        last = starts.pop(pair[1].run_id)
        executor.finish(list(starts.values()))
        shop.restart_node()
        executor.finish(last)
        assert executor.take().due_at_us == pair[0].due_at_us
        assert len(shop.runs(job="child")) == 1


def test_each_of_many_parent_runs_gets_its_child(shop):
    executor = shop.executor({"job": {}, "child": after("job")}, slots=700)
    shop.submit_many([{}] * 700)
    executor.finish(executor.take(700))
    assert {start.job for start in executor.take(700)} == {"child"}
    assert len(shop.runs(job="child")) == 700


def test_the_child_runs_as_often_as_the_slowest_parent_or_with_any_the_quickest():
    chance = random.Random(8)
    for any_parent, expected in ((False, min), (True, max)) * 50:
        counts, runs = dict.fromkeys("abc", 0), 0
        for parent in chance.choices("abc", k=12):
            counts[parent] += 1
            runs += is_met(counts, parent, any_parent=any_parent)
            assert runs == expected(counts.values())


@pytest.mark.parametrize(
    ("jobs", "words"),
    [
        ({"bad": after("bad")}, "cycle"),
        ({"bad": after("a"), "a": after("b"), "b": after("bad")}, "cycle"),
        ({"bad": after("extrct"), "extract": {}}, "Did you mean 'extract'?"),
        ({"bad": {**after("a"), **NIGHTLY}, "a": {}}, "beside a schedule"),
        ({"bad": after("a", "b"), "a": cron("0 2 * * *"), "b": cron("0 3 * * *")}, "never be met"),
        ({"bad": after("a", "c"), "a": NIGHTLY, "b": {}, "c": after("b")}, "never be met"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_could_never_run_is_refused(lite, jobs, words):
    with refused("INVALID_ARGUMENT", "Job 'bad'", words):
        Puppet(lite.app, jobs).connect(lite.node)
    with refused("INVALID_ARGUMENT", "Job 'bad'", words):
        lite.apply(*({"job": name, "values": values} for name, values in jobs.items()))
    assert not lite.api.ListJobs(app=lite.app).jobs


def test_a_join_that_is_met_now_and_then_is_accepted_and_an_edit_cannot_close_a_cycle(lite):
    lite.executor({"a": cron("0 2 * * *"), "b": cron("0 2 1 * *"), "c": after("a", "b")})
    with refused("INVALID_ARGUMENT", "cycle"):
        lite.apply({"job": "a", "values": after("c"), "set_fields": ["after", "schedule"]})


def test_a_change_to_a_parent_is_refused_if_it_would_strand_or_loop_its_children(lite):
    jobs = {"a": cron("0 2 * * *"), "b": cron("0 2 * * *"), "c": after("a", "b"), "d": {}}
    lite.executor(jobs).leave()
    with refused("INVALID_ARGUMENT", "Job 'b'", "'c' comes after", "never be met"):
        lite.edit("b", **cron("0 3 * * *"))
    with refused("INVALID_ARGUMENT", "never be met"):
        Puppet(lite.app, {"b": cron("0 3 * * *")}).connect(lite.node)
    lite.edit("d", **after("a"))
    with refused("INVALID_ARGUMENT", "cycle"):
        Puppet(lite.app, {"d": {}}, was={"d": ["a"]}).connect(lite.node)


def test_a_job_may_follow_one_of_another_app_that_its_editor_may_view(shop):
    with Shop(shop.node, f"{shop.app}-far".ljust(100, "r")) as far:
        near, theirs = shop.executor({"job": {}, "join": {}}), far.executor()
        parent = f"{far.app}/job"
        edit = {"job": "join", "values": after("job", parent)}

        def holder(*grants):
            return Api(shop.node.address, shop.node.token_for(f"{shop.app}:admin", *grants))

        with refused("PERMISSION_DENIED", "lacks the grant"):
            shop.apply(edit, api=holder())
        with refused("INVALID_ARGUMENT", "code cannot name"):
            Puppet(shop.app, {"spy": after(parent)}).connect(shop.node)
        shop.apply(edit, api=holder(f"{far.app}:view"))
        shop.apply({"job": "join", "values": {"limit": 5}}, api=holder())

        shop.edit(**after(parent))
        far.submit()
        for executor, result in ((theirs, "1"), (near, "2")):
            executor.finish(executor.take(), result_json=result)
        join = near.take()
        assert (join.job, json.loads(join.parent_results_json)) == ("join", {parent: 1, "job": 2})

        for name, words in (
            (f"{shop.app}/join", "cycle"),
            (f"{shop.app}/jion", f"Did you mean '{shop.app}/join'"),
            (parent, "own app"),
            ("a/b/c", "not a valid name"),
        ):
            with refused("INVALID_ARGUMENT", words):
                far.edit(**after(name))
        far.edit("other")
        shop.edit("join", **after(f"{far.app}/other"))
        with refused("FAILED_PRECONDITION", "is followed by"):
            shop.api.DeleteJob(app=far.app, job="other")
