# mypy: allow-untyped-calls
"""Three nodes, three etcd members and two executors, all on default settings."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from bench.failover.load import Load
from bench.stamps import StampFile
from bench.systems.tickwell import APP, APP_MODULE
from bench.work import now
from bench.workbench import Workbench, open_workbench
from tests.harness import Node, Program
from tests.servers import Etcd, TcpProxy, free_port
from tests.waiting import wait_until
from tickwell import Client
from tickwell.v1.scheduler_pb2 import GetStatusResponse

NODES = 3
EXECUTORS = 2
PATIENCE_SECONDS = 60
POLL_SECONDS = 0.1  # No figure depends on it: they all come from the handlers' stamps.


@dataclass(frozen=True)
class Member:
    node: Node
    address: str  # The one that it advertises.
    proxies: dict[str, TcpProxy]  # To "sql" and from "executors", if the cluster is proxied.

    def status(self) -> GetStatusResponse:
        status: GetStatusResponse = self.node.status()
        return status


class Cluster:
    def __init__(self, workbench: Workbench, etcd: Etcd, members: list[Member]) -> None:
        self.etcd = etcd
        self.members = members
        self._workbench = workbench
        self.token: str = members[0].node.token_for(f"{APP}:execute")

    def start_load(self, client: Client) -> None:
        stamp_files = [self.add_executor("app")[1] for _ in range(EXECUTORS)]
        self.load = Load(client, stamp_files)

    def add_executor(self, app: str, *flags: str) -> tuple[Program, StampFile]:
        stamps = self._workbench.stamp_file()
        url = ",".join(member.address for member in self.members)
        variables = {"TICKWELL_URL": url, "TICKWELL_TOKEN": self.token, **stamps.variables}
        executor = self._workbench.processes.executor(
            self.members[0].node, f"{APP_MODULE}:{app}", *flags, env=variables
        )
        return executor, stamps

    def settle(self) -> Member:
        """Waits until all is well and no run is overdue, and gives the leader."""
        self.load.top_up()
        wait_for(self._is_whole, "every node and executor to be back")
        self.wait_for_starts()
        leader = self.members[0].status().leader
        return next(member for member in self.members if member.address == leader)

    def wait_for_starts(self) -> int:
        """Waits until every run that is due has started, and then one more. Gives that time."""
        instant, started = now(), self.load.count_started()
        wait_for(
            lambda: self.load.count_started() > started and self.load.has_caught_up(instant),
            "the runs that are due to start",
        )
        return instant

    def _is_whole(self) -> bool:
        statuses = [member.status() for member in self.members]
        return all(
            status.leader
            and status.epoch == statuses[0].epoch
            and [list(node.problems) for node in status.nodes] == [[]] * NODES
            and [executor.connected for executor in status.executors] == [True] * EXECUTORS
            for status in statuses
        )


def wait_for(condition: Callable[[], object], what: str) -> None:
    wait_until(condition, PATIENCE_SECONDS, interval=POLL_SECONDS, what=what)


@contextmanager
def running_cluster(database_url: str, *, proxied: bool) -> Iterator[Cluster]:
    """Under load. At the end it checks that every run started exactly once."""
    with ExitStack() as stack:
        etcd = stack.enter_context(Etcd(NODES))
        workbench = stack.enter_context(open_workbench())
        members = [
            _launch_member(stack, workbench, etcd, database_url, proxied) for _ in range(NODES)
        ]
        for member in members:
            member.node.wait_until_serving()
        cluster = Cluster(workbench, etcd, members)
        addresses = [member.node.address for member in members]
        client = Client(APP, url=addresses, token=cluster.token, tls=False)
        cluster.start_load(stack.enter_context(client))
        yield cluster
        cluster.load.check(cluster.wait_for_starts())


def _launch_member(
    stack: ExitStack, workbench: Workbench, etcd: Etcd, database_url: str, proxied: bool
) -> Member:
    port = free_port()
    address, proxies = f"127.0.0.1:{port}", {}
    if proxied:
        proxies["sql"] = stack.enter_context(TcpProxy(database_url))
        proxies["executors"] = stack.enter_context(TcpProxy(port))
        database_url = proxies["sql"].reroute(database_url)
        address = proxies["executors"].address  # Or executors would learn a way around it.
    flags = [f"--etcd={','.join(etcd.endpoints)}", f"--advertise={address}"]
    node = workbench.processes.node(database_url, *flags, port=port, wait=False)
    return Member(node, address, proxies)
