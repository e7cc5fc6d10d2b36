"""A node with a wrong clock stands aside, and the cluster keeps the true time."""

from tests.cluster.scenes import leader_replaced, problems, promises_kept, starts_of
from tests.waiting import wait_until
from tickwell.values.instants import HOUR, MINUTE, now_us
from tickwell_scheduler.store.members import NODE_GONE_AFTER

THREE_WEEKS = 21 * 86_400


def test_a_node_with_a_wrong_clock_says_so_stands_aside_and_moves_no_run(start_cluster):
    cluster = start_cluster()
    with promises_kept(cluster):
        # A node trusts its own clock until one of its heartbeats has shown it another node.
        unaware = f"SELECT 1 FROM tickwell_nodes WHERE seen_at <= {now_us()}"
        cluster.wait_until(lambda: not cluster.stored.query(unaware), "each node's next heartbeat")
        via = cluster.nodes.index(cluster.leader())
        in_an_hour = [cluster.caller.submit("task", delay=3600, via=via)]
        with leader_replaced(cluster) as wrong:
            wrong.set_clock(THREE_WEEKS)
        (right,) = set(cluster.nodes) - {wrong}
        wait_until(lambda: "ahead of the database's" in (problems(cluster)[wrong] or ""))
        assert problems(cluster)[right] == ""
        in_an_hour.append(cluster.caller.submit("task", delay=3600, via=cluster.nodes.index(wrong)))

        # After an outage every node looks gone, to the one that happens to come back first.
        for node in cluster.nodes:
            node.to_sql.refuse()
        fresh = f"SELECT 1 FROM tickwell_nodes WHERE seen_at > {{}} - {NODE_GONE_AFTER}".format
        wait_until(lambda: not cluster.stored.query(fresh(now_us())), interval=0.2)
        wrong.to_sql.heal()
        wait_until(lambda: cluster.stored.query(fresh(now_us())), interval=0.05)
        right.to_sql.heal()
        in_an_hour.append(cluster.caller.submit("task", delay=3600, via=cluster.nodes.index(wrong)))
        cluster.wait_until_working()

        for submit in in_an_hour:
            assert abs(submit.answers[0].due_at - (submit.called_at + HOUR)) < 2 * MINUTE
            assert not starts_of(cluster, submit)
            assert cluster.caller.cancel(submit) == "cancelled"

        wrong.set_clock(0)
        wait_until(lambda: problems(cluster)[wrong] == "")
        cluster.victims.remove(wrong)
        with leader_replaced(cluster) as leader:
            assert leader.stop() == 0
