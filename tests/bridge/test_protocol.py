"""What a bridge says to each form of executor, and makes of the answers."""

import pytest

from tests.bridge.rig import Service
from tests.bridge.stand_in import FORMS, post
from tests.node.shop import MS, quick_retries
from tests.waiting import wait_until
from tickwell.v1 import types_pb2 as pb

pytestmark = pytest.mark.xdist_group("bridge")


@pytest.mark.parametrize("form", FORMS)
def test_every_form_runs_fails_refuses_and_logs(bridge, service, form):
    executor = service.stand_in(bridge, form)
    service.define(handler="账单 #1/daily", **quick_retries(2))
    (run,) = service.submit_many([{"arguments_json": '{"param": "a b 汉"}'}])

    first = executor.take()
    assert len(first) == 12
    assert (first["executorHandler"], first["executorParams"]) == ("账单 #1/daily", "a b 汉")
    assert (first["glueType"], first["broadcastIndex"], first["broadcastTotal"]) == ("BEAN", 0, 1)
    executor.write(first, "one\ntw")
    wait_until(lambda: service.log(run) == "one\ntw")
    executor.write(first, "o\nthree\n")
    assert executor.finish(bridge, first, 500, "Boom\n\tat Job.run")["code"] == 200
    assert executor.finish(bridge, executor.take(), 200, "done")["code"] == 200

    ended = service.get(run)  # With no wait: it was stored before it was acknowledged.
    assert (ended.state, ended.result_json) == (pb.RUN_STATE_SUCCEEDED, '"done"')
    assert (ended.attempts[0].error, ended.attempts[0].traceback) == ("Boom", "Boom\n\tat Job.run")
    wait_until(lambda: service.log(run) == "one\ntwo\nthree\n")
    assert executor.finish(bridge, first, 500, "again")["code"] == 200
    assert service.get(run) == ended

    service.define("missing")
    assert "no such task" in service.wait(service.submit("missing")).error


def test_a_kill_hits_only_its_own_run_and_job_ids_are_reused(bridge, service):
    executor = service.stand_in(bridge)
    service.define()
    kept = service.submit(arguments_json='{"n":1}')
    spared = executor.take()
    killed = service.submit()
    doomed = executor.take()
    assert (spared["executorParams"], doomed["executorParams"]) == ('{"n":1}', "")

    service.cancel(killed, kill=True)
    wait_until(lambda: executor.kills)
    assert service.get(killed).progress.stopping
    executor.finish(bridge, doomed, 500, "killed")
    executor.finish(bridge, spared)
    assert executor.kills == [doomed]
    assert (service.outcomes(killed), service.outcomes(kept)) == (["killed"], ["succeeded"])
    service.submit()
    assert executor.take()["jobId"] == spared["jobId"]


def test_go_runs_one_attempt_of_a_handler_at_a_time_and_is_timed_out(bridge, service):
    executor = service.stand_in(bridge, "go")
    service.define(handler="shared", timeout_us=100 * MS)
    service.define("other", handler="shared")
    slow = service.submit()
    first = executor.take()
    queued = service.submit("other")
    wait_until(lambda: executor.kills == [first])
    assert executor.orders == [first]
    executor.finish(bridge, first, 200)  # What it says of any handler that returns.
    executor.finish(bridge, executor.take())
    assert (service.outcomes(slow), service.outcomes(queued)) == (["timed_out"], ["succeeded"])


def test_routes_shards_and_scripts(bridge, service):
    executors = sorted((service.stand_in(bridge) for _ in range(2)), key=lambda each: each.url)
    go = service.stand_in(bridge, "go")
    script = {"language": pb.LANGUAGE_GROOVY, "source": "println 1\r\n"}
    service.define("glue", program={"script": script}, shards={"broadcast": True})
    run = service.submit("glue")
    orders = [each.take() for each in executors]
    assert {(each["broadcastIndex"], each["broadcastTotal"]) for each in orders} == {(0, 2), (1, 2)}
    assert (orders[0]["glueType"], orders[0]["glueSource"]) == ("GLUE_GROOVY", "println 1\n")
    for executor, order in zip(executors, orders, strict=True):
        executor.finish(bridge, order)
    assert service.wait(run).state == pb.RUN_STATE_SUCCEEDED
    assert not go.orders

    script["source"] = "println 2"
    service.define("glue", program={"script": script}, route=pb.ROUTE_LAST, reset=["shards"])
    service.submit("glue")
    assert executors[1].take()["glueUpdatetime"] != orders[1]["glueUpdatetime"]


def test_an_executor_that_deregisters_finishes_its_runs_and_leaves(bridge, service):
    executor = service.stand_in(bridge)
    service.define()
    run = service.submit()
    order = executor.take()
    executor.register(bridge, "registryRemove")
    wait_until(lambda: not service.executors())
    waiting = service.submit()
    executor.finish(bridge, order)
    wait_until(lambda: not service.job().offered)
    assert (service.state(run), service.get(waiting).tries) == ("succeeded", 0)
    executor.register(bridge)
    assert executor.take()


def test_whoever_may_submit_cannot_choose_a_handler_or_a_command(bridge, service):
    executor = service.stand_in(bridge)
    service.define(handler="commandJobHandler")
    undefined = service.submit("someHandler")
    assert "--allow-stock-handlers" in service.wait(service.submit()).error
    assert (service.state(undefined), executor.orders) == ("waiting", [])


def test_a_token_reaches_only_its_own_app(bridge, service):
    executor = service.stand_in(bridge)
    service.define()
    run = service.submit()
    order = executor.take()
    for executor.token in ("", "default_token", "its-own-token"):
        assert "access token" in executor.register(bridge)["msg"]
        assert "access token" in executor.finish(bridge, order)["msg"]
    assert service.state(run) == "running"


@pytest.mark.parametrize(
    ("path", "body", "words"),
    [
        ("api/callback", b"{", "not JSON"),
        ("api/callback", [{"logId": 1, "handleCode": 200}, {}], "Result 1: logId"),
        ("api/registry", {"registryGroup": "EXECUTOR", "registryKey": "a"}, "registryValue"),
        ("api/addJob", {}, "is not served"),
    ],
)
def test_a_bad_call_is_refused_in_words(bridge, path, body, words):
    answer = post(f"{bridge.url}/{path}", body)
    assert answer["code"] == 500 and words in answer["msg"]


def test_a_huge_body_is_refused_unread(bridge):
    answer = post(f"{bridge.url}/api/callback", b"[]", **{"Content-Length": str(2**31)})
    assert "32 MiB" in answer["msg"]


def test_an_app_whose_executors_are_listed_takes_no_others(bridge, node):
    with Service(node, "by-hand") as service:
        laptop = service.stand_in()
        assert laptop.register(bridge)["code"] == 200
        wait_until(lambda: f"{laptop.url} gets no work" in bridge.output)
        assert laptop.url not in wait_until(service.executors) and not laptop.tokens_seen
