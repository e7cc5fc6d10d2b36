"""The fault test itself, briefly: it passes as the product is, and fails without the fence."""

import pytest

from tests.chaos.app import app
from tests.chaos.checker import check
from tests.chaos.cluster import Cluster
from tests.chaos.faults import FAULTS
from tests.chaos.traffic import untested
from tests.chaos.trial import ETCD_MEMBERS, EXECUTORS, NODES, plan, run_trial
from tests.cluster.lost_executors import lose_two_executors
from tests.cluster.scenes import hold
from tests.harness import ADMIN_TOKEN
from tests.servers import Etcd
from tickwell import Client

SEED = 1
SHORT_PLAN = ["lose-etcd-member", "kill-leader", "drop-connections", "stop-executor"]


@pytest.mark.timeout(300)  # It has ten processes, and a busy machine slows each step.
def test_a_short_run_breaks_no_promise_and_a_dead_executors_shard_runs_elsewhere(
    tmp_path, postgresql_server, postgres_url
):
    shop_url = postgresql_server.create_database()
    options = {"nodes": NODES, "executors": EXECUTORS, "shop_url": shop_url}
    with (
        Etcd(ETCD_MEMBERS, durable=False) as etcd,
        Cluster(tmp_path, postgresql_server, postgres_url, etcd, **options) as cluster,
    ):
        evidence = run_trial(
            cluster, SEED, SHORT_PLAN, intensity=0.3, last_scene=lose_two_executors
        )
    postgresql_server.drop_database(shop_url)
    troubles = [*cluster.crashes(), *untested(evidence), *map(str, check(evidence))]
    assert not troubles, "\n".join(troubles)


def test_without_the_fence_the_checker_fails(tmp_path, postgresql_server, postgres_url, etcd):
    """A replaced leader keeps its executor, so the next gives up attempts that are going well."""
    with Cluster(
        tmp_path, postgresql_server, postgres_url, etcd, nodes=2, executors=1, fenced=False
    ) as cluster:
        # Two leaders that made the same tick would collide, and the collision ends a term too.
        with Client(app.name, url=cluster.leader().address, token=ADMIN_TOKEN) as client:
            for job in client.jobs():
                if job.schedule_words:
                    client.pause(job.name)
        held = hold(cluster, "task_once", tmp_path / "never")
        for proxy in cluster.leader().to_etcd:
            proxy.cut()

        cluster.wait_until(
            lambda: any(each.run_id == held.run_id for each in cluster.stored.attempts()),
            "the attempt to be given up",
        )
        found = check(cluster.evidence(until=0))
    lost = f"attempt {held.attempt_id} of run {held.run_id} is recorded as lost"
    assert [each.promise for each in found if lost in each.what] == [4]


def test_a_seed_fixes_the_plan_and_each_round_has_every_fault():
    assert plan(7, 300) == plan(7, 300) != plan(8, 300)
    assert sorted(plan(7, len(FAULTS))) == sorted(FAULTS)
