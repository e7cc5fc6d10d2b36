"""Steps that tests of a rigged cluster share."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from tests.chaos.checker import check
from tests.waiting import wait_until


def side_by_side(*scenes):
    """Plays scenes at once, each on a cluster of its own, since they mostly wait for timers."""
    with ThreadPoolExecutor(len(scenes)) as threads:
        played = [threads.submit(scene) for scene in scenes]
    if errors := [error for each in played if (error := each.exception())]:
        raise ExceptionGroup("Scenes failed", errors)


@contextmanager
def promises_kept(cluster):
    """A run that may start only once is going throughout. Afterwards the checker has its say."""
    release = cluster.directory / "release"
    witness = hold(cluster, "task_once", release)
    yield
    release.touch()
    cluster.wait_until_working()
    evidence = cluster.conclude()
    troubles = [*map(str, check(evidence)), *cluster.crashes()]
    assert not troubles, "\n".join(troubles)
    assert [run.state for run in evidence.runs if run.id == witness.run_id] == ["succeeded"]


def hold(cluster, job, release):
    """Starts a run that lasts until the file exists, and gives its start."""
    submit = cluster.caller.submit(job, until_exists=str(release))
    return cluster.wait_until(lambda: starts_of(cluster, submit), "the run to start")[0]


def starts_of(cluster, submit):
    return [start for start in cluster.starts() if start.run_id == submit.answers[0].run_id]


@contextmanager
def leader_replaced(cluster):
    """Gives the leader, to be harmed. On leaving, another has taken over and runs are running."""
    leader, epoch = cluster.leader(), cluster.status().epoch
    cluster.victims.add(leader)
    yield leader
    cluster.leader(other_than=leader)
    cluster.wait_until_working()
    assert cluster.status().epoch > epoch


def rejoins(cluster, node):
    """Waits until a node that has been repaired says that it follows the current leader."""

    def follows():
        status = cluster.status()
        return status and f"{status.leader} holds the lead, in epoch {status.epoch}." in node.output

    cluster.wait_until(follows, f"{node} to follow")
    cluster.victims.remove(node)


def etcd_winner(etcd):
    """The election key's text, and the revision that tells one win from the next."""
    with etcd.client() as client:
        wins = client.get_prefix("/tickwell/")
        return next(((won.decode(), meta.create_revision) for won, meta in wins), ("", 0))


def unseat_by_refusal(etcd, front):
    """The leader goes on renewing its lease, so only a follower can have deleted its key.

    Being alive, it may well win again.
    """
    win = etcd_winner(etcd)
    assert front.address in win[0]
    front.refuse()
    wait_until(lambda: etcd_winner(etcd) != win)
    front.heal()


def problems(cluster):
    """By node, as the status lists them."""
    status = cluster.status()
    listed = {each.address: " ".join(each.problems) for each in status.nodes} if status else {}
    return {node: listed.get(node.front.address) for node in cluster.nodes}


def health(node, service="", timeout=10):
    """Whether it is serving, or None if it does not answer."""
    try:
        answer = HealthStub(node.api.channel).Check(HealthCheckRequest(service=service), timeout)
    except grpc.RpcError:
        return None
    return answer.status == HealthCheckResponse.SERVING
