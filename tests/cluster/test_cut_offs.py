"""A leader that has lost only one of the things it needs, and what its health checks say."""

from tests.cluster.scenes import (
    etcd_winner,
    health,
    leader_replaced,
    problems,
    promises_kept,
    rejoins,
)
from tests.waiting import wait_until
from tickwell.values.instants import SECOND, now_us
from tickwell_scheduler.cluster.etcd_campaign import LEASE_SECONDS


def test_a_leader_without_sql_its_loop_or_its_executors_gives_way(start_cluster):
    cluster = start_cluster(executors=2)
    with promises_kept(cluster):
        for node in cluster.nodes:  # A follower is ready too, since it serves the API.
            wait_until(lambda node=node: health(node) and health(node, "liveness"))

        with leader_replaced(cluster) as leader:
            leader.to_sql.cut()
        wait_until(lambda: health(leader) is False)
        assert health(leader, "liveness")
        leader.to_sql.heal()
        rejoins(cluster, leader)
        wait_until(lambda: health(leader))

        # Its lease is renewed and its pings are answered all the while, by other threads.
        with leader_replaced(cluster) as leader:
            leader.stall()
            wait_until(lambda: health(leader, "liveness", timeout=1) is None)
        leader.end_stall()
        rejoins(cluster, leader)
        assert health(leader, "liveness")

        with leader_replaced(cluster) as leader:
            leader.front.cut()
        assert "it may be the one cut off" in leader.output


def test_the_leader_works_through_an_etcd_outage_and_nodes_campaign_again_after(start_cluster):
    cluster = start_cluster()
    with promises_kept(cluster):
        before = cluster.status()
        cluster.etcd.wipe()
        past_any_lease = now_us() + (LEASE_SECONDS + 1) * SECOND
        wait_until(lambda: all("etcd is out of" in (p or "") for p in problems(cluster).values()))
        cluster.wait_until(
            lambda: any(start.due_at > past_any_lease for start in cluster.starts()), "more ticks"
        )
        after = cluster.status()
        assert (after.leader, after.epoch) == (before.leader, before.epoch)

        cluster.etcd.start()
        wait_until(lambda: set(problems(cluster).values()) == {""})
        wait_until(lambda: cluster.leader().front.address in etcd_winner(cluster.etcd)[0])

        # Only a working election can replace this one, and only the fence can stop it.
        with leader_replaced(cluster) as leader:
            for proxy in leader.to_etcd:
                proxy.cut()
        assert "Another node has taken the lead" in leader.output
