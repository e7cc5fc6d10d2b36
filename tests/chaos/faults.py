"""The faults. Each takes the cluster and a seeded generator, does its harm, and repairs it.

The functions yield a word on what they did, at the moment when it is in force.
"""

import random
import time
from collections.abc import Callable
from contextlib import contextmanager, suppress
from functools import partial
from typing import NamedTuple

from tests.chaos.evidence import Absence, ClockStep
from tests.chaos.launcher import POINTS
from tests.waiting import wait_until
from tickwell.values.instants import SECOND, now_us

WEEK = 7 * 86_400
# Beyond the 3.5 s that it takes to notice and the 10 s after which attempts are lost.
LONG_ENOUGH_TO_LOSE = 14.5


@contextmanager
def _victim(cluster, chance, role):
    if role == "executor":
        victim = chance.choice(cluster.unharmed(cluster.executors))
    else:
        victim = leader = cluster.leader()
        if role == "follower":
            victim = chance.choice([n for n in cluster.unharmed(cluster.nodes) if n is not leader])
    cluster.victims.add(victim)
    yield victim
    cluster.victims.remove(victim)


def _until_replaced(cluster, chance, leader, at_most):
    """Mostly until just after another node has taken the lead; now and then only for a moment."""
    at_most = chance.choices([at_most, chance.uniform(0.2, 4)], [3, 1])[0]
    with suppress(AssertionError):
        wait_until(lambda: cluster.leader_now() not in (None, leader), at_most, interval=0.1)
        time.sleep(chance.uniform(0, 0.5))


def _start_again(cluster, node):
    def serves():
        # Like a supervisor: a node refuses to start while the database is down.
        with suppress(RuntimeError):
            return node.start()

    wait_until(serves, 120, what=f"{node} to start")


def end_node(cluster, chance, *, role, gently):
    with _victim(cluster, chance, role) as node:
        if gently:
            assert node.stop() == 0, f"{node} did not stop cleanly:\n{node.output[-3000:]}"
        node.kill()
        yield node
        time.sleep(chance.uniform(0, 1))
        _start_again(cluster, node)


def freeze_node(cluster, chance, *, role):
    with _victim(cluster, chance, role) as node:
        node.freeze()
        yield node
        if role == "leader":
            _until_replaced(cluster, chance, node, LONG_ENOUGH_TO_LOSE)
        else:
            time.sleep(chance.uniform(1, 8))
        node.thaw()


def stall_leader(cluster, chance):
    with _victim(cluster, chance, "leader") as node:
        node.stall()
        yield node
        _until_replaced(cluster, chance, node, LONG_ENOUGH_TO_LOSE)
        if cluster.leader_now() not in (None, node):
            cluster.wait_until_working()  # Its executors must find out by themselves.
        node.end_stall()


def freeze_in_transaction(cluster, chance):
    point, fatal = chance.choice(sorted(POINTS)), chance.random() < 0.25
    with _victim(cluster, chance, "leader") as node:
        node.freeze_at(point)
        with suppress(AssertionError):  # It may have just lost the lead.
            wait_until(lambda: node.frozen, 5)
        if node.call_off_freeze(point):
            node.freeze()
        wait_until(lambda: node.frozen)
        yield f"{node}, {POINTS[point]}{', then killed' if fatal else ''}"
        if fatal:
            node.kill()
            _start_again(cluster, node)
        else:
            _until_replaced(cluster, chance, node, LONG_ENOUGH_TO_LOSE)
            node.thaw()


def cut_leader(cluster, chance, *, off_from):
    # A leader gives way only once for executors that it has not heard from.
    cluster.wait_until_working()
    with _victim(cluster, chance, "leader") as node:
        proxies = {"etcd": node.to_etcd, "sql": [node.to_sql], "executors": [node.front]}[off_from]
        for proxy in proxies:
            proxy.cut()
        yield node
        _until_replaced(cluster, chance, node, 6 if off_from == "etcd" else 20)
        drops_what_was_held = chance.random() < 0.5
        for proxy in proxies:
            if drops_what_was_held:
                proxy.reset()
            proxy.heal()


def step_clock(cluster, chance):
    seconds = chance.choice([0.5, 1.5, 5, 90, 3 * WEEK]) * chance.choice([-1, 1])
    with _victim(cluster, chance, chance.choice(["leader", "leader", "follower"])) as node:
        cluster.clock_steps.append(step := ClockStep(round(seconds * SECOND), now_us()))
        node.set_clock(seconds)
        yield f"{node}, by {seconds:+} s"
        # One that is far off stands aside, so it may stay wrong through the faults that follow.
        time.sleep(chance.uniform(1, 20 if abs(seconds) > 2 else 5))
        node.set_clock(0)
        step.until = now_us() + SECOND  # Time for the node to read its file.


def kill_executor(cluster, chance):
    with _victim(cluster, chance, "executor") as executor:
        killed_at = now_us()
        executor.kill()
        cluster.absences.append(Absence(executor.pid, killed_at))
        yield executor.log.stem
        cluster.replace_executor(executor)


def stop_executor(cluster, chance):
    cluster.wait_until_working()
    with _victim(cluster, chance, "executor") as executor:
        before = cluster.status()
        cluster.drains[executor.pid] = now_us()
        assert executor.stop() == 0, f"It did not stop cleanly:\n{executor.output[-3000:]}"
        after = cluster.status()
        if not (before and after and before.epoch == after.epoch):
            # It may have had no leader to take its leave of.
            cluster.absences.append(Absence(executor.pid, now_us()))
        yield executor.log.stem
        cluster.replace_executor(executor)


def freeze_executor(cluster, chance):
    seconds = chance.choice([chance.uniform(0.5, 5), LONG_ENOUGH_TO_LOSE + chance.uniform(-1, 1)])
    with _victim(cluster, chance, "executor") as executor:
        cluster.absences.append(absence := Absence(executor.pid, now_us()))
        executor.freeze()
        yield f"{executor.log.stem}, for {seconds:.1f} s"
        time.sleep(seconds)
        executor.thaw()
        absence.until = now_us()


def lose_etcd_member(cluster, chance):
    member = chance.choice([cluster.etcd.leader(), chance.choice(cluster.etcd.members)])
    harm = chance.choice([member.kill, member.freeze])
    harm()
    yield f"{member.name}, by {harm.__name__}"
    time.sleep(chance.uniform(1, 6))
    cluster.etcd.start()


def lose_etcd(cluster, chance):
    harm = chance.choice([cluster.etcd.kill, cluster.etcd.kill, cluster.etcd.wipe])
    harm()
    yield f"by {harm.__name__}"
    time.sleep(chance.uniform(1, 6))
    cluster.etcd.start()


def restart_database(cluster, chance):
    harm = chance.choice([cluster.database.stop, cluster.database.kill])
    seconds = chance.choices([chance.uniform(0, 2), LONG_ENOUGH_TO_LOSE], [7, 1])[0]
    harm()
    yield f"by {harm.__name__}, for {seconds:.1f} s"
    time.sleep(seconds)
    cluster.database.start()


def drop_connections(cluster, chance):
    times = chance.randint(1, 3)
    for _ in range(times):
        time.sleep(chance.uniform(0, 0.3))
        cluster.database.drop_connections()
    yield f"{times} times"


class Fault(NamedTuple):
    harm: Callable[[object, random.Random], object]
    takes: str  # What it puts out of action; see `trial.MOST_AT_ONCE`.
    lingers: bool = False  # The next fault does not wait for its repair.


FAULTS = {
    "kill-leader": Fault(partial(end_node, role="leader", gently=False), "node"),
    "stop-leader": Fault(partial(end_node, role="leader", gently=True), "node"),
    "freeze-leader": Fault(partial(freeze_node, role="leader"), "node"),
    "freeze-leader-in-transaction": Fault(freeze_in_transaction, "node"),
    "stall-leader": Fault(stall_leader, "node"),
    "cut-leader-from-etcd": Fault(partial(cut_leader, off_from="etcd"), "node"),
    "cut-leader-from-sql": Fault(partial(cut_leader, off_from="sql"), "node"),
    "cut-leader-from-executors": Fault(partial(cut_leader, off_from="executors"), "node"),
    "kill-follower": Fault(partial(end_node, role="follower", gently=False), "node", True),
    "stop-follower": Fault(partial(end_node, role="follower", gently=True), "node", True),
    "freeze-follower": Fault(partial(freeze_node, role="follower"), "node", True),
    "step-clock": Fault(step_clock, "node", True),
    "kill-executor": Fault(kill_executor, "executor", True),
    "stop-executor": Fault(stop_executor, "executor"),
    "freeze-executor": Fault(freeze_executor, "executor", True),
    "lose-etcd-member": Fault(lose_etcd_member, "etcd", True),
    "lose-etcd": Fault(lose_etcd, "etcd", True),
    "restart-database": Fault(restart_database, "database"),
    "drop-connections": Fault(drop_connections, "database"),
}
