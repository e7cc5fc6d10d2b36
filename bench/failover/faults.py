# mypy: allow-untyped-calls
"""The faults. Each strikes a settled cluster, yields its times in seconds, and mends it."""

import random
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial

from bench.failover.cluster import Cluster, Member, wait_for
from bench.stamps import StampFile
from bench.work import SECOND, now
from tests.harness import Program

# A fault comes after a random wait, or it would always meet heartbeats and pings in one phase.
REST_SECONDS = (0.5, 1.5)
ETCD_OUTAGE_SECONDS = 11  # Outlasts the lease, and the 10 s after which SQL alone may decide.
ETCD_AFTERMATH_SECONDS = 1
VICTIMS_AT_ONCE = 10


@dataclass(frozen=True)
class Fault:
    title: str
    strike: Callable[[Cluster, int], Iterator[float]]
    # Proxies are used only where needed: one would hide that a dead node's port is closed.
    proxied: bool = False


def _strike_leader(
    harm: Callable[[Member], AbstractContextManager[None]], cluster: Cluster, repeat: int
) -> Iterator[float]:
    for _ in range(repeat):
        leader = cluster.settle()
        witness = next(member for member in cluster.members if member is not leader)
        _rest()
        struck = now()
        with harm(leader):
            wait_for(partial(_is_replaced, leader, witness), "another node to lead")
            cluster.wait_for_starts()
            # Starts before the pause are the old leader's, such as those it had claimed ahead.
            _, resumed = cluster.load.longest_pause(struck)
        yield (resumed - struck) / SECOND


def _is_replaced(leader: Member, witness: Member) -> bool:
    return witness.status().leader not in ("", leader.address)


@contextmanager
def _ended(how: signal.Signals, member: Member) -> Iterator[None]:
    member.node.signal(how)
    yield
    member.node.wait()
    member.node.start()


@contextmanager
def _frozen(member: Member) -> Iterator[None]:
    member.node.freeze()
    yield
    member.node.thaw()


@contextmanager
def _cut_off(link: str, member: Member) -> Iterator[None]:
    member.proxies[link].cut()
    yield
    member.proxies[link].heal()


def _strike_executors(how: signal.Signals, cluster: Cluster, repeat: int) -> Iterator[float]:
    """The leader times each executor by itself, so several victims can share one long wait."""
    for done in range(0, repeat, VICTIMS_AT_ONCE):
        cluster.settle()
        victims = [_busy_executor(cluster) for _ in range(min(VICTIMS_AT_ONCE, repeat - done))]
        cluster.load.top_up()
        struck = []
        for executor, _ in victims:
            time.sleep(random.random())
            struck.append(now())
            executor.signal(how)
        cluster.wait_for_starts()  # Only the other executors' starts count.
        restarted = dict(cluster.load.stamps())
        for (executor, stamps), instant in zip(victims, struck, strict=True):
            executor.kill()
            (held,) = stamps.read()
            yield (restarted[held.number] - instant) / SECOND


def _busy_executor(cluster: Cluster) -> tuple[Program, StampFile]:
    """One whose only slot is taken for good, so no other victim's run can restart on it."""
    executor, stamps = cluster.add_executor("stuck_app", "--slots=1")
    wait_for(stamps.count, "an executor to start a run")
    return executor, stamps


def _strike_etcd(cluster: Cluster, repeat: int) -> Iterator[float]:
    for _ in range(repeat):
        cluster.settle()
        struck = now()
        cluster.etcd.kill()
        time.sleep(ETCD_OUTAGE_SECONDS)
        cluster.etcd.start()
        cluster.settle()  # The return of etcd is as likely to cause a pause as its loss.
        time.sleep(ETCD_AFTERMATH_SECONDS)
        cluster.wait_for_starts()
        paused, resumed = cluster.load.longest_pause(struck)
        yield (resumed - paused) / SECOND


def _rest() -> None:
    time.sleep(random.uniform(*REST_SECONDS))


FAULTS = {
    "leader-sigterm": Fault(
        "leader gets SIGTERM", partial(_strike_leader, partial(_ended, signal.SIGTERM))
    ),
    "leader-killed": Fault(
        "leader is killed", partial(_strike_leader, partial(_ended, signal.SIGKILL))
    ),
    "leader-frozen": Fault("leader is frozen", partial(_strike_leader, _frozen)),
    "leader-without-sql": Fault(
        "leader is cut off from SQL",
        partial(_strike_leader, partial(_cut_off, "sql")),
        proxied=True,
    ),
    "leader-without-executors": Fault(
        "leader is cut off from its executors",
        partial(_strike_leader, partial(_cut_off, "executors")),
        proxied=True,
    ),
    "executor-killed": Fault("executor is killed", partial(_strike_executors, signal.SIGKILL)),
    "executor-frozen": Fault("executor is frozen", partial(_strike_executors, signal.SIGSTOP)),
    "etcd-down": Fault("all of etcd is down (longest gap)", _strike_etcd),
}
