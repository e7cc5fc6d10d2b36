"""Lists, waits, logs and previews."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)
from sqlalchemy import func, select

from tests.node.shop import HOUR, MS, ONCE, SECOND, in_sql, quick_retries, refused
from tickwell.v1 import types_pb2 as pb
from tickwell_scheduler.store.tables import logs


def test_each_filter_narrows_a_list(shop):
    executor = shop.executor({"job": ONCE, "other": ONCE})
    good, bad, running = shop.submit_many(
        [{"key": "a"}, {"job": "other", "key": "a"}, {"key": "r"}]
    )
    starts = {start.run_id: start for start in executor.take(3)}
    executor.finish(starts[good.run_id])
    executor.finish(starts[bad.run_id], pb.OUTCOME_FAILED, error="KeyError: 'a_b'")
    waiting, successor = shop.submit(delay_us=HOUR, priority=4), shop.submit(key="r", if_exists=2)

    def found(**matching):
        return [run.id for run in shop.runs(**matching)]

    def ids(*runs):
        return [run.run_id for run in runs]

    assert found() == ids(good, bad, running, waiting, successor)
    assert found(job="job") == ids(good, running, waiting, successor)
    assert found(key="a") == ids(good, bad)
    assert found(job="job", key="r") == ids(running, successor)
    assert found(job="job", states=[pb.RUN_STATE_WAITING]) == ids(waiting, successor)
    assert found(states=[pb.RUN_STATE_RUNNING, pb.RUN_STATE_FAILED]) == ids(bad, running)
    assert found(due_from_at_us=waiting.due_at_us) == ids(waiting)
    assert found(due_before_at_us=good.due_at_us + 1) == ids(good, bad, running)
    assert (found(error_contains="keyerror"), found(error_contains="K_y")) == (ids(bad), [])


def test_pages_miss_and_repeat_nothing_while_runs_end(shop):
    runs = shop.submit_many([{"delay_us": HOUR}] * 25)
    listed, cursor = [], ""
    for victim in (runs[2], runs[24], runs[9], runs[0]):
        page = shop.api.ListRuns(filter={"app": shop.app}, limit=7, cursor=cursor)
        listed, cursor = listed + [run.id for run in page.runs], page.next_cursor
        shop.cancel(victim)
    assert (listed, cursor) == ([run.run_id for run in reversed(runs)], "")


def test_jobs_are_listed_by_name_in_pages(shop):
    names = ["B", "a", "a.b", "a_b", "b", "备份"]
    shop.executor({name: {} for name in names})
    first = shop.api.ListJobs(app=shop.app, limit=4)
    rest = shop.api.ListJobs(app=shop.app, limit=4, cursor=first.next_cursor)
    assert ([job.name for job in (*first.jobs, *rest.jobs)], rest.next_cursor) == (names, "")


@pytest.mark.parametrize("method", ["ListRuns", "ListJobs", "RetryRuns", "ReadLog"])
@pytest.mark.parametrize("cursor", ["nonsense", "9" * 30, "1.2.3", "a:\0"])
def test_a_made_up_cursor_is_refused(lite, method, cursor):
    with refused("INVALID_ARGUMENT", "cursor"):
        getattr(lite.api, method)(cursor=cursor)


def test_a_wait_ends_with_its_run_or_with_its_timeout(shop):
    executor = shop.executor()
    run = shop.submit()
    start = executor.take()
    timed_out = shop.api.WaitRun(run=shop.selector(run), timeout_us=20 * MS).run
    assert timed_out.state == pb.RUN_STATE_RUNNING
    with ThreadPoolExecutor(3) as threads:
        waits = [threads.submit(shop.wait, run) for _ in range(3)]
        executor.finish(start)
        assert {each.result(20).state for each in waits} == {pb.RUN_STATE_SUCCEEDED}
    with refused("NOT_FOUND", "no run 5"):
        shop.wait(5)


def test_a_log_is_followed_across_attempts_and_a_silent_run_writes_no_row(shop):
    executor = shop.executor({"job": quick_retries(2)})
    run = shop.submit()
    start = executor.take()
    chunks = [{"attempt_id": start.attempt_id, "position": n, "text": f"{n}\n"} for n in range(250)]
    executor.wait_for_commit(executor.report(logs=chunks))
    first = shop.api.ReadLog(run=shop.selector(run))
    executor.finish(start, pb.OUTCOME_FAILED)
    executor.finish(executor.take(), log="done\n")
    rest = shop.api.ReadLog(run=shop.selector(run), cursor=first.next_cursor)
    assert (first.complete, rest.complete) == (False, True)
    texts = [chunk.text for chunk in (*first.chunks, *rest.chunks)]
    assert texts == [chunk["text"] for chunk in chunks] + ["done\n"]

    silent = shop.submit()
    executor.finish(executor.take())
    rows = select(func.count()).where(logs.c.run_id == silent.run_id)
    assert in_sql(shop.node.db, lambda tx: tx.execute(rows).scalar()) == 0


def test_a_preview_gives_words_and_ticks(lite):
    schedule = {"cron": "0 0 9 ? * 2", "zone": "asia/shanghai"}
    preview = lite.api.PreviewSchedule(schedule=schedule, after_at_us=0, count=2)
    assert ("Monday" in preview.words, preview.zone) == (True, "Asia/Shanghai")
    assert list(preview.ticks_at_us) == [97 * HOUR, 265 * HOUR]
    assert len(lite.api.PreviewSchedule(schedule={"every_us": SECOND}).ticks_at_us) == 5
    with refused("INVALID_ARGUMENT", "after"):
        lite.api.PreviewSchedule(schedule=schedule, after_at_us=2**63 - 1)


def test_health_and_reflection_are_served(node):
    health = health_pb2_grpc.HealthStub(node.api.channel)
    for service in ("", "liveness", "tickwell.v1.SchedulerService"):
        answer = health.Check(health_pb2.HealthCheckRequest(service=service))
        assert answer.status == answer.SERVING
    reflected = ProtoReflectionDescriptorDatabase(node.api.channel)
    for service in reflected.get_services():
        assert reflected.FindFileContainingSymbol(service).service
    assert "tickwell.v1.SchedulerService" in reflected.get_services()
