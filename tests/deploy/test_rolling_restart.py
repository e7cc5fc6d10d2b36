"""An upgrade restarts everything in turn, and no caller or run is any the worse."""

from functools import partial

import pytest

from tests.local_cluster import LocalCluster
from tests.node.test_survival import assert_each_runs_once_despite
from tests.waiting import wait_until

pytestmark = pytest.mark.slow


def test_nodes_and_executors_restart_one_by_one_under_load(processes, postgres_url, etcd, journal):
    cluster = LocalCluster(processes, postgres_url, etcd)
    start_executor = partial(cluster.executor, "tests.node.journal_app:app", JOURNAL=str(journal))
    executors = [start_executor(), start_executor()]
    waiting, epoch = set(cluster.nodes), cluster.status().epoch

    def restart_a_node():
        leader = wait_until(cluster.leader)  # The worst order: the leader whenever it may be.
        node = leader if leader in waiting else next(iter(waiting))
        waiting.remove(node)
        assert node.stop() == 0
        node.start()

    def replace_an_executor():
        assert executors.pop(0).stop() == 0
        executors.append(start_executor())

    faults = [restart_a_node] * 3 + [replace_an_executor] * 2
    assert_each_runs_once_despite(faults, cluster.nodes[0], journal, url=cluster.url)
    assert cluster.status().epoch > epoch
    assert not any("Traceback" in program.output for program in processes.programs)
