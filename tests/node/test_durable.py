"""Executors that outlast the processes which speak for them, and that offer any handler."""

import pytest

from tests.node.shop import HOUR, SECOND, quick_retries, refused
from tests.waiting import wait_until
from tickwell.v1 import executor_pb2 as work
from tickwell.v1 import types_pb2 as pb
from tickwell.v1.executor_pb2_grpc import ExecutorServiceStub


def speak(shop, speaker, grace=HOUR, **hello):
    durable = {"speaker": speaker, "grace_us": grace, "memo": "how to reach it"}
    return shop.executor({}, name="far", any_handler=True, durable=durable, **hello)


def call(shop, method, request, token=None):
    metadata = [("authorization", f"Bearer {token or shop.node.token}")]
    return getattr(ExecutorServiceStub(shop.api.channel), method)(request, metadata=metadata)


def deliver(shop, start, token=None, **parts):
    """Says whether the attempt is still running."""
    ids = {"attempt_id": start.attempt_id}
    report = {kind: [ids | fields] for kind, fields in parts.items()}
    request = work.DeliverRequest(attempts=[ids | {"run_id": start.run_id}], report=report)
    return bool(call(shop, "Deliver", request, token).running_attempt_ids)


def recall(shop, start, token=None):
    request = work.RecallRequest(attempt_ids=[start.attempt_id], executors=True)
    return call(shop, "Recall", request, token)


def test_a_new_speaker_is_told_what_has_started_and_the_rest_is_handed_back(shop):
    old = speak(shop, "old", slots=2)
    shop.edit(handler="any name", **quick_retries(2))
    shop.submit_many([{}, {}, {}])
    started, unstarted = old.take(2)
    assert started.handler == "any name"
    assert deliver(shop, started, progress={"memo": "m"}, logs={"text": "汉a"})
    with refused("ALREADY_EXISTS", "'old' speaks"):
        speak(shop, "new")
    old.disconnect()
    wait_until(lambda: shop.state(unstarted) == "waiting")
    assert not deliver(shop, unstarted, progress={"memo": "too late"})

    new = speak(shop, "new", slots=2)
    kept = work.Kept(run_id=started.run_id, attempt_id=started.attempt_id, memo="m")
    assert (
        list(new.welcome.kept) == [kept] == [each.kept for each in recall(shop, started).attempts]
    )
    again = new.take()
    assert again.number == 1

    result = {"outcome": pb.OUTCOME_SUCCEEDED}
    assert not deliver(shop, started, logs={"text": "汉abc"}, results=result)
    assert shop.state(started) == "succeeded"
    chunks = shop.api.ReadLog(run={"id": started.run_id}).chunks
    assert [(each.position, each.text) for each in chunks] == [(0, "汉a"), (4, "bc")]
    assert new.take(), "Its slot is free again."

    deliver(shop, again, results={"outcome": pb.OUTCOME_LOST})
    assert shop.get(again).attempts[0].outcome == pb.OUTCOME_LOST
    assert [each.kept.run_id for each in recall(shop, again).attempts] == [again.run_id]


def test_attempts_are_lost_after_the_executors_own_grace(lite):
    speaker = speak(lite, "only", grace=SECOND)
    lite.edit(handler="h", retry={"attempts": 1})
    lite.submit()
    deliver(lite, start := speaker.take(), progress={"memo": "m"})
    speaker.disconnect()
    assert lite.wait(start).attempts[0].outcome == pb.OUTCOME_LOST


def test_a_speaker_that_drains_gives_way_and_what_it_started_is_kept(lite):
    old = speak(lite, "old")
    lite.edit(handler="h")
    lite.submit()
    deliver(lite, start := old.take(), progress={"memo": "m"})
    old.draining = True
    old.wait_for_commit(old.report(logs=[{"attempt_id": start.attempt_id, "text": "."}]))
    assert [each.run_id for each in speak(lite, "new").welcome.kept] == [start.run_id]


def test_a_token_delivers_and_recalls_only_for_its_own_apps(lite):
    speaker = speak(lite, "only")
    lite.edit(handler="h")
    lite.submit()
    start = speaker.take()
    for grant in ("other:execute", f"{lite.app}:operate"):
        token = lite.node.token_for(grant)
        with refused("PERMISSION_DENIED", f"{lite.app}:execute"):
            deliver(lite, start, token, results={"outcome": pb.OUTCOME_SUCCEEDED})
        recalled = recall(lite, start, token)
        assert not recalled.attempts and not recalled.executors
    with refused("UNAUTHENTICATED"):
        recall(lite, start, "wrong")
    (listed,) = recall(lite, start, lite.node.token_for(f"{lite.app}:execute")).executors
    assert (listed.name, listed.memo) == ("far", "how to reach it")


def test_what_is_offered(lite):
    lite.executor({"declared": {}}, allow_scripts=True)
    with refused("INVALID_ARGUMENT", "never been declared"):
        lite.edit(handler="foreign")
    lite.edit("groovy", program={"script": {"language": pb.LANGUAGE_GROOVY, "source": "1"}})
    lite.submit("nameless")
    assert not lite.job("groovy").offered
    speaker = speak(lite, "only", languages=[pb.LANGUAGE_GROOVY])
    lite.edit(handler="foreign")
    lite.edit("second", handler="other")
    lite.edit("php", program={"script": {"language": pb.LANGUAGE_PHP, "source": "<?php"}})
    lite.submit_many([{"job": job} for job in ("php", "groovy", "job", "second")])
    started = {start.job: start.handler for start in speaker.take(3)}
    assert started == {"groovy": "", "job": "foreign", "second": "other"}
    assert [lite.job(job).offered for job in ("job", "groovy", "nameless")] == [True, True, False]


@pytest.mark.parametrize(("speaker", "grace"), [("", HOUR), ("s", 0), ("s", 25 * HOUR)])
def test_a_durable_executor_needs_a_speaker_and_a_grace(lite, speaker, grace):
    with refused("INVALID_ARGUMENT", "grace_us" if speaker else "speaker"):
        speak(lite, speaker, grace)
