"""Any node's address is enough, for a client and for an executor."""

import json
import subprocess
from datetime import UTC, datetime

import grpc
import pytest

from tests.chaos.stored import process_id
from tests.cluster.scenes import hold, problems
from tests.harness import TICKWELL, Api
from tests.node.puppet import Puppet
from tests.waiting import wait_until
from tickwell import Client, Unauthenticated
from tickwell.connection.status import error_detail
from tickwell.v1 import types_pb2 as pb
from tickwell.v1.peer_pb2 import NudgeRequest
from tickwell.v1.peer_pb2_grpc import PeerServiceStub


def test_a_follower_serves_the_whole_api_and_points_executors_to_the_leader(start_cluster):
    cluster = start_cluster()
    leader = cluster.leader()
    (follower,) = set(cluster.nodes) - {leader}
    with Client("chaos", url=follower.address, token=follower.token) as client:
        _change_runs(client)
        _change_jobs(client)
        _change_tokens(client, leader)
    _check_previews(cluster)
    _check_status(cluster, leader, follower)
    _check_peer_service(cluster, leader)

    puppet = Puppet("other", {"work": {}})
    with pytest.raises(grpc.RpcError) as refusal:
        puppet.connect_once(follower.address, follower.token)
    puppet.disconnect()
    assert refusal.value.code() == grpc.StatusCode.UNAVAILABLE
    assert error_detail(refusal.value).leader == leader.front.address


def _change_runs(client):
    run = client.submit("task", {"fails": -1}, delay="1h", key="moved")
    assert client.reschedule("task", key="moved", delay=0) == "rescheduled"
    assert client.wait(run.id, timeout=30).state == "failed"
    assert client.wait(client.retry(run.id).id, timeout=30).retry_of == run.id
    assert [each.key for each in client.runs(job="task")] == ["moved", "moved"]
    assert client.cancel(client.submit("task", delay="1h").id) == "cancelled"


def _change_jobs(client):
    assert client.pause("thread").paused
    run = client.trigger("thread")
    assert client.wait(client.trigger("task").id, timeout=30).state == "succeeded"
    assert client.get(run.id).state == "waiting"
    assert not client.resume("thread").paused
    assert client.wait(run.id, timeout=30).state == "succeeded"
    assert all(job.offered for job in client.jobs())


def _change_tokens(client, other_node):
    secret = other_node.token_for("chaos:view")
    (token,) = (each for each in client.tokens() if "chaos:view" in each.grants)
    client.revoke_token(token.name)
    revoked = Client("chaos", url=other_node.address, token=secret)
    with revoked, pytest.raises(Unauthenticated):
        revoked.status()


def _check_previews(cluster):
    """The nodes are in different zones, and only the schedule's own counts."""
    after = datetime(2030, 1, 1, tzinfo=UTC)
    for node in cluster.nodes:
        with Client("chaos", url=node.address, token=node.token) as client:
            ticks = client.preview("0 2 * * *", zone="Asia/Shanghai", after=after, count=1)
        assert list(ticks) == [datetime(2030, 1, 1, 18, tzinfo=UTC)]


def _check_status(cluster, leader, follower):
    hold(cluster, "task", cluster.directory / "never")
    wait_until(lambda: set(problems(cluster).values()) == {""})
    command = [*TICKWELL, "status", "--json"]
    shown = subprocess.run(command, env=follower.client_env, capture_output=True, check=True)
    status = json.loads(shown.stdout)
    assert (status["leader"], status["epoch"]) == (leader.front.address, leader.status().epoch)
    assert {node["address"]: node["leader"] for node in status["nodes"]} == {
        leader.front.address: True,
        follower.front.address: False,
    }
    (executor,) = status["executors"]
    assert process_id(executor["name"]) == cluster.executors[0].pid
    assert (executor["slots"], executor["connected"]) == (100, True)
    assert executor["running"] >= 1


def _check_peer_service(cluster, leader):
    nudge = PeerServiceStub(leader.api.channel).Nudge
    for metadata in ([], leader.api.metadata):  # Not even an administrator is a node.
        with pytest.raises(grpc.RpcError) as refusal:
            nudge(NudgeRequest(), metadata=metadata, timeout=30)
        assert refusal.value.code() == grpc.StatusCode.UNAUTHENTICATED
    ((secret,),) = cluster.stored.query("SELECT secret FROM tickwell_cluster")
    nudge(NudgeRequest(), metadata=[("authorization", f"Bearer {secret}")], timeout=30)
    with pytest.raises(grpc.RpcError) as refusal:  # Nor is a node an administrator.
        Api(leader.address, secret).GetStatus()
    assert refusal.value.code() == grpc.StatusCode.UNAUTHENTICATED


def test_two_clusters_share_one_etcd_and_each_has_its_own_leader(
    processes, etcd, postgres_url, sqlite_url
):
    flags = ("--etcd", etcd.endpoints[0], "--cluster")
    nodes = {
        name: processes.node(url, *flags, name, wait=False)
        for name, url in (("east", postgres_url), ("west", sqlite_url))
    }
    for name, node in nodes.items():
        puppet = Puppet("shop", {"work": {}})
        puppet.connect(node.wait_until_serving())
        node.api.Submit(app="shop", submissions=[{"job": "work"}])
        puppet.finish(puppet.take(), pb.OUTCOME_SUCCEEDED)
        puppet.disconnect()
        status = node.status()
        assert (status.cluster, status.leader, len(status.nodes)) == (name, node.address, 1)

    def winners():
        with etcd.client() as client:
            return [(meta.key.decode(), won.decode()) for won, meta in client.get_prefix("/")]

    wait_until(lambda: len(winners()) == 2)
    for (key, winner), (name, node) in zip(sorted(winners()), nodes.items(), strict=True):
        assert name in key and node.address in winner

    stray = processes.node(postgres_url, *flags, "west", wait=False)
    assert stray.wait() != 0
    assert "belongs to the cluster 'east'" in stray.output
