"""What is acknowledged is stored, once; what is refused is not stored at all."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.node.shop import HOUR, SECOND, refused
from tickwell.v1 import types_pb2 as pb
from tickwell.v1.scheduler_pb2 import SubmitRequest
from tickwell.values.instants import now_us
from tickwell_scheduler.api.grants import Access
from tickwell_scheduler.api.submissions import check_order

AWKWARD = "é😀 '\" \\ %s :name ? \u2028 <b> \t null"


def test_a_run_goes_from_submission_to_result_with_its_text_unchanged(shop):
    executor = shop.executor()
    arguments = json.dumps({"text": AWKWARD + "\0", "big": 2**80}, ensure_ascii=False)
    run = shop.submit(arguments_json=arguments, key=AWKWARD, priority=-7)
    start = executor.take()
    assert (start.run_id, start.arguments_json, start.key) == (run.run_id, arguments, AWKWARD)
    assert (start.number, start.due_at_us, shop.state(run)) == (1, run.due_at_us, "running")

    executor.finish(start, result_json=arguments)
    ended = shop.get(AWKWARD)
    assert (ended.state, ended.tries, ended.priority) == (pb.RUN_STATE_SUCCEEDED, 1, -7)
    assert (ended.arguments_json, ended.result_json, ended.key) == (arguments, arguments, AWKWARD)
    assert [(each.id, each.executor) for each in ended.attempts] == [
        (start.attempt_id, executor.name)
    ]


def test_the_largest_arguments_arrive_whole_however_many_are_due(shop):
    arguments = json.dumps({"quotes": '"' * (128 * 1024 - 8)})
    for _ in range(4):
        shop.submit_many([{"arguments_json": arguments}] * 6)
    executor = shop.executor()
    starts = executor.take(24)
    assert {start.arguments_json for start in starts} == {arguments}
    executor.finish(starts, pb.OUTCOME_GAVE_UP, error="\x01" * 70_000, traceback="\\" * 70_000)
    assert shop.api.RetryRuns(filter={"app": shop.app}).retried == 24


def test_a_resent_call_gets_the_first_answer_even_when_both_are_in_flight(shop):
    def send(_):
        return list(shop.submit_many([{"delay_us": HOUR}] * 3, request_id="order-7"))

    with ThreadPoolExecutor(8) as threads:
        first, *others = threads.map(send, range(16))
    assert all(other == first for other in others)
    assert [run.id for run in shop.runs()] == [run.run_id for run in first]


def test_a_submissions_own_request_id_holds_across_calls_and_after_its_run_has_ended(shop):
    executor = shop.executor()
    first = shop.submit(request_id="a")
    executor.finish(executor.take())
    later = {"delay_us": HOUR, "request_id": "b"}
    again, new, twin = shop.submit_many([{"request_id": "a"}, later, later])
    assert (again, twin) == (first, new)
    assert shop.submit("other", request_id="a").run_id != first.run_id
    assert len(shop.runs()) == 3


def test_a_resend_is_known_by_the_same_marks_in_every_release():
    """They are stored, and a resend may reach a newer node."""
    asked = {"job": "job", "key": "订单", "arguments_json": '{"id":1}', "request_id": "own"}
    request = SubmitRequest(app="shop", request_id="call", submissions=[asked])
    order = check_order(request, Access("token", ["admin"]), now=0)
    own_id, own_fingerprint = order.own_ids[0]
    assert order.request_id.receipt_id == "call9b267bf36de22022ec32b877"
    assert own_id.receipt_id == "ownc002b00b4440379a5743b193"
    assert (order.fingerprint, own_fingerprint) == ("d004ad52082a86c9", "a5794e688ba38be7")


def test_a_request_id_reused_for_other_work_is_refused_rather_than_dropped(lite):
    lite.submit(request_id="a", arguments_json='{"id":1}')
    with refused("INVALID_ARGUMENT", "request_id 'a'", "something else") as refusal:
        lite.submit_many([{}, {"request_id": "a", "arguments_json": '{"id":2}'}])
    assert refusal.detail.item == 1
    lite.submit_many([{}], request_id="b")
    with refused("INVALID_ARGUMENT", "request_id 'b'"):
        lite.submit_many([{}, {}], request_id="b")
    assert len(lite.runs()) == 2


@pytest.mark.parametrize(
    ("bad", "field", "words"),
    [
        ({"job": ""}, "job", "is empty"),
        ({"job": "a b"}, "job", "'a b'"),
        ({"job": "x" * 101}, "job", "101 characters"),
        ({"arguments_json": "{'id': 1}"}, "arguments", "not JSON"),
        ({"arguments_json": '{"id": NaN}'}, "arguments", "not JSON"),
        ({"arguments_json": '{"id": "\0"}'}, "arguments", "not JSON"),
        ({"arguments_json": " "}, "arguments", "not JSON"),
        ({"arguments_json": "[1]"}, "arguments", "not a JSON object"),
        ({"arguments_json": '{"a":' * 65 + "1" + "}" * 65}, "arguments", "64 levels"),
        ({"arguments_json": "[" * 200_000}, "arguments", "64 levels"),
        ({"arguments_json": json.dumps({"a": "é" * 50_000})}, "arguments", "256 KiB"),
        ({"key": ""}, "key", "is empty"),
        ({"key": "k" * 201}, "key", "201 characters"),
        ({"key": "a\0"}, "key", "NUL"),
        ({"delay_us": 101 * 366 * 24 * HOUR}, "delay", "limit is 100"),
        ({"at_us": 2**63 - 1}, "at", "limit is 100"),
        ({"priority": 1001}, "priority", "1,001"),
        ({"if_exists": 2}, "if_exists", "needs a key"),
        ({"if_exists": 9, "key": "k"}, "if_exists", "is 9"),
        ({"unique_for_us": SECOND}, "unique_for", "needs a key"),
        ({"unique_for_us": -1, "key": "k"}, "unique_for", "0 to 100 years"),
        ({"expires_after_us": 0}, "expires", "never start"),
        ({"delay_us": 2**50, "expires_at_us": 2**51}, "expires", "never start"),
        ({"request_id": "r" * 201}, "request_id", "200 characters"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_one_bad_submission_is_named_and_stores_none(lite, bad, field, words):
    with refused("INVALID_ARGUMENT", words) as refusal:
        lite.submit_many([{}, bad, {}])
    assert (refusal.detail.field, refusal.detail.item) == (field, 1)
    assert not refusal.detail.outcome_unknown
    assert lite.runs() == []


def test_what_is_at_a_limit_is_accepted(shop):
    runs = shop.submit_many(
        [
            {"arguments_json": '{"a":' * 64 + "1" + "}" * 64},
            {"arguments_json": json.dumps({"brackets": "[{" * 100})},
            {"key": "😀" * 200, "job": "任" * 100},
            {"delay_us": 99 * 365 * 24 * HOUR, "priority": 1000, "expires_at_us": 2**63 - 1},
            {"at_us": -(2**63), "priority": -1000},
        ]
    )
    assert [run.created for run in runs] == [True] * 5
    assert shop.get(runs[2]).key == "😀" * 200
    assert abs(runs[4].due_at_us - now_us()) < 60 * SECOND  # A past time means now.


def test_an_unknown_job_is_refused_with_the_nearest_names_unless_the_caller_will_wait(shop):
    shop.executor({"close_order": {}, "backup": {}})
    with refused("NOT_FOUND", "'close_ordr'", "Did you mean 'close_order'?") as refusal:
        shop.submit_many([{"job": "backup"}, {"job": "close_ordr"}], accept_undeclared=False)
    assert refusal.detail.item == 1
    assert shop.runs() == []

    run = shop.submit("refund")
    assert not shop.job("refund").offered
    assert shop.executor({"refund": {}}).take().run_id == run.run_id
    assert shop.job("refund").offered


def test_a_refused_call_does_not_take_down_those_committed_beside_it(shop):
    shop.submit(key="taken", delay_us=HOUR)

    def send(number):
        if number % 2:
            return shop.submit(delay_us=HOUR).created
        with refused("ALREADY_EXISTS"):
            shop.submit_many([{"key": f"k{number}"}, {"key": "taken", "if_exists": 3}])

    with ThreadPoolExecutor(10) as threads:
        assert list(threads.map(send, range(40))) == [None, True] * 20
    assert len(shop.runs()) == 21


def test_a_job_that_is_deleted_and_made_anew_is_not_taken_for_the_old_one(shop):
    def submit_until_remembered():
        return [shop.submit_many([{"delay_us": HOUR}], accept_undeclared=False) for _ in range(3)]

    shop.edit(handler="old")
    submit_until_remembered()
    shop.api.DeleteJob(app=shop.app, job="job", force=True)
    with refused("NOT_FOUND", "job"):
        submit_until_remembered()

    shop.edit(handler="old")
    submit_until_remembered()
    shop.api.DeleteJob(app=shop.app, job="job", force=True)
    shop.edit(handler="new")
    ((first,), *_) = submit_until_remembered()
    shop.let_turns_pass()
    assert (shop.get(first).job, shop.state(first)) == ("job", "waiting")
    assert len(shop.runs(job="job")) == 3


def test_the_first_of_several_bad_submissions_is_named(shop):
    faults = [{"trace": {"a": "b" * 100_000}}, {"priority": 5000}, {"arguments_json": "[]"}]
    with refused("INVALID_ARGUMENT", "trace") as caught:
        shop.submit_many([{}, *faults, {"job": "no spaces"}])
    assert caught.detail.item == 1
