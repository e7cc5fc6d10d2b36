"""Retries, snoozes, dead letters, and results that are not clean."""

from tests.node.shop import HOUR, MS, ONCE, SECOND, quick_retries, refused
from tickwell.v1 import types_pb2 as pb
from tickwell.values.instants import now_us

FAILED = [pb.RUN_STATE_FAILED]


def test_a_run_is_tried_on_its_ladder_and_then_is_a_dead_letter(shop):
    delays = [40 * MS, 120 * MS]
    executor = shop.executor({"job": {"retry": {"attempts": 4, "delays_us": delays}}})
    run = shop.submit()
    starts, failed_at = [], []
    for outcome in (pb.OUTCOME_FAILED, pb.OUTCOME_TIMED_OUT, pb.OUTCOME_FAILED, pb.OUTCOME_FAILED):
        starts.append(start := executor.take())
        failed_at.append(now_us())
        executor.finish(start, outcome, error=f"error {start.number}", traceback="Traceback")

    assert [(start.number, start.due_at_us) for start in starts] == [
        (number, run.due_at_us) for number in (1, 2, 3, 4)
    ]
    for start, since, delay in zip(starts[1:], failed_at, [*delays, delays[-1]], strict=False):
        assert executor.received_at[start.attempt_id] + start.start_in_us >= since + delay
    dead = shop.get(run)
    assert (dead.state, dead.tries, dead.error) == (pb.RUN_STATE_FAILED, 4, "error 4")
    assert [each.id for each in dead.attempts] == sorted({start.attempt_id for start in starts})
    assert dead.attempts[1].outcome == pb.OUTCOME_TIMED_OUT


def test_the_default_first_retry_comes_after_about_half_a_minute(lite):
    executor = lite.executor()
    run = lite.submit()
    start, before = executor.take(), now_us()
    executor.finish(start, pb.OUTCOME_FAILED, error="boom")
    waiting = lite.get(run)
    assert before + 27 * SECOND <= waiting.next_attempt_at_us <= now_us() + 33 * SECOND
    assert waiting.error == "boom"


def test_a_snooze_uses_no_attempt_and_giving_up_uses_them_all(shop):
    executor = shop.executor({"job": ONCE, "stubborn": quick_retries(9)})
    run = shop.submit()
    for snoozes in range(3):
        start = executor.take()
        assert (start.number, start.snoozes) == (1, snoozes)
        executor.finish(start, pb.OUTCOME_SNOOZED, snooze_us=MS)
    executor.finish(executor.take())
    ended = shop.get(run)
    assert (ended.tries, ended.snoozes, len(ended.attempts)) == (1, 3, 4)

    run = shop.submit("stubborn")
    executor.finish(executor.take(), pb.OUTCOME_GAVE_UP, error="no such order")
    assert (shop.state(run), shop.get(run).error) == ("failed", "no such order")


def test_an_interruption_is_not_a_try_but_ends_a_run_that_may_start_only_once(shop):
    executor = shop.executor({"job": quick_retries(2), "once": ONCE})
    shop.submit()
    executor.finish(executor.take(), pb.OUTCOME_INTERRUPTED)
    assert executor.take().number == 1

    once = shop.submit("once")
    executor.finish(executor.take(), pb.OUTCOME_HANDED_BACK)
    executor.finish(executor.take(), pb.OUTCOME_INTERRUPTED)
    ended = shop.get(once)
    assert (ended.state, len(ended.attempts)) == (pb.RUN_STATE_FAILED, 1)
    assert "interrupted" in ended.error


def test_no_result_however_wrong_blocks_its_batch(shop):
    executor = shop.executor({"job": ONCE})
    results = [
        {"outcome": pb.OUTCOME_SUCCEEDED, "result_json": '"' + "é\\n" * 100_000 + '"'},
        {"outcome": pb.OUTCOME_FAILED, "error": "nul \0 " + "😀" * 50_000, "traceback": "\0"},
        {"outcome": 99, "started_at_us": 2**63 - 1, "ended_at_us": -5},
        {"outcome": pb.OUTCOME_SNOOZED, "snooze_us": 2**63 - 1},
        {"outcome": pb.OUTCOME_SUCCEEDED},
    ]
    runs = shop.submit_many([{}] * 5)
    ids = [start.attempt_id for start in executor.take(5)]
    results = [{**result, "attempt_id": id} for result, id in zip(results, ids, strict=True)]
    logs = [{"attempt_id": ids[0], "text": "a\0b", "position": -1}, {"attempt_id": 1, "text": "?"}]
    stray = {"attempt_id": 1, "outcome": pb.OUTCOME_SUCCEEDED}
    executor.wait_for_commit(executor.report(results=[*results, *results, stray], logs=logs))

    states = [shop.state(run) for run in runs]
    assert states == ["succeeded", "failed", "failed", "waiting", "succeeded"]
    for text in (shop.get(runs[0]).result_json, shop.get(runs[1]).error):
        assert "cut" in text
        assert 30_000 < len(text.encode()) <= 64 * 1024
    assert shop.api.ReadLog(run=shop.selector(runs[0])).chunks[0].text == "a\\x00b"


def test_retrying_a_dead_letter_makes_a_linked_run_with_the_same_work(shop):
    executor = shop.executor({"job": ONCE})
    dead = shop.submit(key="k", arguments_json='{"id":1}', priority=3, unique_for_us=HOUR)
    start = executor.take()
    with refused("FAILED_PRECONDITION", "has not ended"):
        shop.api.RetryRun(run=shop.selector(dead))
    executor.finish(start, pb.OUTCOME_FAILED)

    retry = shop.api.RetryRun(run=shop.selector("k")).run
    start = executor.take()
    assert (start.run_id, start.key, start.arguments_json) == (retry.run_id, "k", '{"id":1}')
    assert (start.number, start.due_at_us) == (1, dead.due_at_us)
    assert (shop.get(retry).retry_of, shop.get(dead).retried_as) == (dead.run_id, retry.run_id)
    assert not shop.api.RetryRun(run=shop.selector(dead)).run.created  # The key is in use.


def test_retrying_all_that_match_takes_each_once(shop):
    executor = shop.executor({"job": ONCE}, slots=500)
    shop.submit_many([{}] * 450)
    starts = executor.take(450)
    executor.finish(starts[:420], pb.OUTCOME_FAILED, error="Gateway 100% down")
    executor.finish(starts[420:], pb.OUTCOME_FAILED, error="Gateway 1000 down")

    def retry_all():
        total, cursor, matching = 0, "", {"app": shop.app, "error_contains": "gateway 100%"}
        while True:
            page = shop.api.RetryRuns(filter=matching, cursor=cursor)
            total += page.retried
            if not (cursor := page.next_cursor):
                return total

    assert (retry_all(), retry_all()) == (420, 0)
    retried = {run.retry_of for run in shop.runs() if run.retry_of}
    assert retried == {start.run_id for start in starts[:420]}
