"""Each kind of alert opens and closes by itself, with no channel."""

import pytest
from sqlalchemy import update

from tests.alerts.watched import WatchedShop
from tests.node.shop import HOUR, ONCE, SECOND, in_sql, refused
from tests.waiting import wait_until
from tickwell.v1 import alerts_pb2 as alerts
from tickwell.v1 import types_pb2 as pb
from tickwell_scheduler.store.tables import jobs


@pytest.fixture
def lite(node, app_name):
    with WatchedShop(node, app_name) as watched:
        yield watched


def test_the_kinds_that_read_sql_open_and_close_on_every_database(shop):
    with WatchedShop(shop.node, shop.app) as watched:
        limits = ("running_long_us", "succeed_within_us", "skipping_us", "behind_us")
        watched.rule(**dict.fromkeys(limits, SECOND))
        executor = watched.executor({"job": ONCE, "slow": {}, "held": {}})
        failed = watched.fail(executor, error="Déjà vu")
        watched.edit("slow", schedule={"every_us": SECOND})
        stuck = executor.take()
        watched.pause("held")
        held = watched.submit("held")

        failing = watched.wait_for_alert("FAILING")
        assert (failing.count, failing.run_id, failing.detail) == (1, failed.run_id, "Déjà vu")
        long = watched.wait_for_alert("RUNNING_LONG", "slow")
        assert (long.run_id, long.detail) == (stuck.run_id, executor.name)
        assert watched.wait_for_alert("OVERDUE", "slow").run_id == stuck.run_id
        assert "earlier run" in watched.wait_for_alert("SKIPPING", "slow").detail
        behind = watched.wait_for_alert("BEHIND", "held")
        assert (behind.run_id, behind.paused) == (held.run_id, True)

        watched.edit("slow", reset=["schedule"])
        executor.finish(stuck)
        watched.cancel(held)
        watched.submit()
        executor.finish(executor.take())
        wait_until(lambda: not watched.alerts(), 40, interval=0.1)
        assert len({each.id for each in watched.alerts(closed=True)}) == 5


def test_an_app_with_no_executor_has_one_alert_and_a_job_that_none_offers_its_own(lite):
    lite.rule(no_executor_us=SECOND, behind_us=SECOND, skipping_us=SECOND)
    first, *_ = lite.submit_many([{"job": f"job{n}"} for n in range(300)])
    lite.submit("later", delay_us=HOUR)
    alert = lite.wait_for_alert("NO_EXECUTOR", "")
    assert (alert.count, alert.since_at_us) == (300, first.due_at_us)
    assert len(lite.alerts()) == 1

    executor = lite.executor({f"job{n}": {} for n in range(1, 300)}, slots=300)
    executor.finish(executor.take(299))
    assert lite.wait_for_alert("NO_EXECUTOR", "job0").run_id == first.run_id
    lite.wait_for_alert("NO_EXECUTOR", "", closed=True)


def test_a_paused_app_has_one_alert(lite):
    lite.rule(behind_us=SECOND)
    lite.api.UpdateApp(app=lite.app, paused=True)
    lite.submit_many([{"job": f"job{n}"} for n in range(20)])
    alert = lite.wait_for_alert("BEHIND", "")
    assert (alert.paused, alert.count, len(lite.alerts())) == (True, 20, 1)


def test_a_failure_can_be_muted_or_dismissed_and_goes_with_its_job(lite):
    executor = lite.executor({"job": {}, "quiet": {}, "doomed": {}})
    lite.rule("quiet", muted=[alerts.ALERT_KIND_FAILING])
    for job in ("quiet", "doomed", "job"):
        lite.fail(executor, job)
    alert = lite.wait_for_alert("FAILING")
    assert lite.wait_for_alert("FAILING", "quiet", include_muted=True).muted
    assert {each.job for each in lite.alerts()} == {"job", "doomed"}

    page = lite.api.ListAlerts(app=lite.app, include_muted=True, limit=2)
    rest = lite.alerts(include_muted=True, cursor=page.next_cursor)
    assert (page.open_count, len({each.id for each in [*page.alerts, *rest]})) == (3, 3)

    assert lite.api.DismissAlert(id=alert.id).alert.dismissed
    lite.fail(executor)
    assert lite.wait_for_alert("FAILING").id != alert.id

    executor.leave()
    wait_until(lambda: not lite.job("doomed").offered)
    lite.api.DeleteJob(app=lite.app, job="doomed")
    lite.wait_for_alert("FAILING", "doomed", closed=True)


def test_a_sharded_run_fails_once_and_a_retry_is_no_failure(lite):
    retried = {"retry": {"attempts": 2, "delays_us": [HOUR]}}
    executor = lite.executor({"job": {"shards": {"count": 3}, **ONCE}, "retried": retried})
    lite.submit("retried")
    executor.finish(executor.take(), pb.OUTCOME_FAILED, error="For now")
    whole = lite.submit()
    executor.finish(executor.take(3), pb.OUTCOME_FAILED, error="Boom")
    alert = lite.wait_for_alert("FAILING")
    assert (alert.count, alert.run_id, len(lite.alerts())) == (1, whole.run_id, 1)


def test_a_schedule_that_cannot_be_evaluated_has_an_alert_that_cannot_be_dismissed(lite):
    lite.edit(schedule={"every_us": HOUR})
    flagged = update(jobs).where(jobs.c.app == lite.app).values(problem="The zone has gone.")
    in_sql(lite.node.db, lambda tx: tx.execute(flagged))
    alert = lite.wait_for_alert("BAD_SCHEDULE")
    assert alert.detail == "The zone has gone."
    with refused("FAILED_PRECONDITION", "Mute"):
        lite.api.DismissAlert(id=alert.id)
