from datetime import UTC, datetime, timedelta

import pytest

from tickwell import InvalidInput, NotFound, Submission, WaitTimeout, WrongState

LATER = datetime.now(UTC) + timedelta(days=30)


def test_cancel_and_reschedule_by_id_or_key(client):
    run = client.submit("work", key="k", delay="1h")
    assert client.reschedule("work", key="k", at=LATER) == "rescheduled"
    assert client.get(str(run.id)).due_at == LATER
    assert client.reschedule(run.id, delay="2h") == "rescheduled"
    assert client.cancel("work", key="k", request_id="r") == "cancelled"
    assert client.cancel("work", key="k", request_id="r") == "cancelled"
    assert client.cancel(run) == client.reschedule(run, delay=1) == "already_ended"
    assert client.cancel("work", key="other") == "not_found"
    assert client.get("work", key="k").state == "cancelled"


def test_a_run_must_be_named_properly(client):
    for wrong in ("work", 0, True, 2**63, None):
        with pytest.raises(InvalidInput, match="not a run's id.*Nothing was stored"):
            client.cancel(wrong)
    with pytest.raises(InvalidInput, match="delay or at"):
        client.reschedule(1)
    with pytest.raises(NotFound) as caught:
        client.get(1)
    assert "stored" not in str(caught.value)


def test_wait_gives_the_ended_run(shop):
    run = shop.wait(shop.submit("echo", {"n": 1}, delay="50ms"), timeout=20)
    assert (run.state, run.result, run.tries, run.error) == ("succeeded", {"n": 1}, 1, None)
    assert [attempt.outcome for attempt in run.attempts] == ["succeeded"]
    assert run.due_at <= run.started_at <= run.ended_at


@pytest.mark.parametrize("timeout", [0, "100ms"])
def test_wait_times_out(client, timeout):
    run = client.submit("work", key="k")
    with pytest.raises(WaitTimeout, match=f"Run {run.id} is still waiting"):
        client.wait("work", key="k", timeout=timeout)


def test_lists_are_filtered_and_paged(client):
    runs = client.submit_many(
        Submission("work", key=f"k{n}", at=LATER + timedelta(hours=n)) for n in range(120)
    )
    ids = [run.id for run in reversed(runs)]
    assert [run.id for run in client.runs(job="work", state="waiting")] == ids
    assert len(list(client.runs(state=["waiting", "Cancelled"]))) == 121
    assert [run.id for run in client.runs(key="k0")] == ids[-1:]
    window = client.runs(due_from=runs[1].due_at, due_before=runs[3].due_at)
    assert [run.key for run in window] == ["k2", "k1"]
    first = client.runs_page(limit=70, state="waiting")
    second = client.runs_page(limit=70, state="waiting", cursor=first.next_cursor)
    assert ([run.id for run in first.runs + second.runs], second.next_cursor) == (ids, None)
    with pytest.raises(InvalidInput, match="Did you mean 'state'"):
        client.runs_page(states="failed")


def test_retry_one_and_all(shop, app_name):
    failed = shop.submit_many([Submission("fail", {"why": app_name})] * 3)
    assert {shop.wait(run, timeout=20).error for run in failed} == {f"RuntimeError: {app_name}"}
    shop.pause("fail")
    try:
        again = shop.retry(failed[0])
        assert shop.get(again).retry_of == failed[0].id
        with pytest.raises(WrongState, match="Nothing was stored"):
            shop.retry(again)
        assert shop.retry_all(job="fail", error_contains=app_name, request_id="r") == 2
        assert shop.retry_all(job="fail", error_contains=app_name, request_id="r") == 2
        assert shop.retry_all(job="fail", error_contains=app_name) == 0
    finally:
        shop.resume("fail")


def test_a_log_is_followed_to_the_end(shop, tmp_path):
    run = shop.submit("talk", {"first": "hello", "gate": str(tmp_path / "gate")})
    followed = shop.logs(run, follow=True)
    assert next(followed).text == "hello\n"
    assert [chunk.text for chunk in shop.logs(run)] == ["hello\n"]
    assert shop.cancel(run) == "already_started"
    (tmp_path / "gate").touch()
    assert [chunk.text for chunk in followed] == ["last\n"]
