"""The lead moves when its holder stops, dies or freezes, and nothing is dropped or repeated."""

from contextlib import suppress
from functools import partial

from tests.cluster.scenes import (
    etcd_winner,
    leader_replaced,
    promises_kept,
    rejoins,
    side_by_side,
    unseat_by_refusal,
)
from tests.conftest import SERVERS
from tests.servers import MissingServer
from tests.waiting import wait_until


def test_a_leader_whose_port_refuses_or_that_stops_or_dies_is_replaced(start_cluster):
    cluster = start_cluster()
    with promises_kept(cluster):
        unseat_by_refusal(cluster.etcd, cluster.leader().front)
        cluster.wait_until_working()

        with leader_replaced(cluster) as leader:
            assert leader.stop() == 0
            # It has left nothing that must expire first.
            ((holder,),) = cluster.stored.query("SELECT address FROM tickwell_cluster")
            assert holder != leader.front.address
            assert leader.front.address not in etcd_winner(cluster.etcd)[0]
        rejoins(cluster, leader.start())

        # A tick's schedule has advanced and its run is claimed, but no executor has heard of it.
        with leader_replaced(cluster) as leader:
            leader.freeze_at("dispatch")
            wait_until(lambda: leader.frozen)
            leader.kill()


def test_a_leader_frozen_in_a_transaction_blocks_nobody_and_harms_nothing_when_thawed(
    start_cluster, request
):
    servers = []
    for name in SERVERS:
        with suppress(MissingServer):  # The store's tests report it.
            servers.append(request.getfixturevalue(f"{name}_server"))
    side_by_side(*(partial(_freeze_in_transactions, start_cluster, each) for each in servers))


def _freeze_in_transactions(start_cluster, database_server):
    cluster = start_cluster(database_server)
    # Each holds a different row. PostgreSQL has one more state in which a session can be left.
    points = ["claim", "results"] + ["prepare"] * (database_server.scheme == "postgresql")
    with promises_kept(cluster):
        for point in points:
            with leader_replaced(cluster) as leader:
                leader.freeze_at(point)
                wait_until(lambda: leader.frozen)
            leader.thaw()
            rejoins(cluster, leader)


def test_without_etcd_one_node_leads_and_the_other_says_why_and_takes_over(start_cluster):
    cluster = start_cluster(etcd=None)
    with promises_kept(cluster):
        leader = cluster.leader()
        (follower,) = set(cluster.nodes) - {leader}
        wait_until(lambda: f"follows: {leader.front.address} holds the lead" in follower.output)
        assert "This node leads" not in follower.output

        with leader_replaced(cluster):
            leader.freeze_at("dispatch")
            wait_until(lambda: leader.frozen)
        leader.thaw()
        rejoins(cluster, leader)

        with leader_replaced(cluster) as leader:
            assert leader.stop() == 0
