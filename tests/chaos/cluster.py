"""Rigged nodes and real executors on one database, and the evidence of what they did."""

import itertools
import secrets
from contextlib import ExitStack, suppress
from functools import partial

import grpc

from tests.chaos import journal, orders
from tests.chaos.caller import Caller
from tests.chaos.evidence import Evidence
from tests.chaos.policies import POLICIES
from tests.chaos.rigged_node import RiggedNode
from tests.chaos.stored import Stored, process_id
from tests.harness import ADMIN_TOKEN, TICKWELL, Program, environment
from tests.waiting import wait_until
from tickwell.values.instants import now_us

PATIENCE = 60
POLL = 0.1
ZONES = ("UTC", "Asia/Kathmandu", "America/Los_Angeles")  # One for each node. None may matter.


class Cluster:
    """`victims` are the nodes and executors that a fault has hold of. The rest should work.

    With `shop_url`, a database for orders, the executors run the full app and relay its outbox.
    """

    def __init__(
        self, directory, database, url, etcd, *, nodes, executors, fenced=True, shop_url=None
    ):
        self.directory, self.database, self.etcd = directory, database, etcd
        self.stored = Stored(database, url)
        self.nodes, self.executors, self.victims = [], [], set()
        self.absences, self.drains, self.clock_steps = [], {}, []
        self.halts = []
        self._url, self._size, self._fenced = url, (nodes, executors), fenced
        self.orders, self._shop_url = shop_url and orders.Orders(shop_url), shop_url
        self._numbers = itertools.count(1)

    def __enter__(self):
        with ExitStack() as self._stack:
            endpoints = self.etcd.endpoints if self.etcd else ()
            # A name of its own, since clusters may share an etcd.
            options = {"cluster": f"chaos-{secrets.token_hex(4)}", "fenced": self._fenced}
            for number, zone in enumerate(ZONES[: self._size[0]], 1):
                directory = self.directory / f"node-{number}"
                node = RiggedNode(directory, self._url, endpoints, zone=zone, **options)
                self._stack.callback(node.close)
                self.nodes.append(node.launch())
            if self.orders:
                self._stack.enter_context(self.orders)
            self.executors += [self._launch_executor() for _ in range(self._size[1])]
            for node in self.nodes:
                node.wait_until_serving()
            self.stored.keep_losses()
            self.caller = self._stack.enter_context(Caller([node.address for node in self.nodes]))
            self.wait_until_working()
            self._schedules_set_at = self.stored.schedules_set_at()
            self._stack = self._stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def _launch_executor(self):
        log = self.directory / f"executor-{next(self._numbers)}.log"
        variables = environment(
            TICKWELL_URL=",".join(node.front.address for node in self.nodes),
            TICKWELL_TOKEN=ADMIN_TOKEN,
            **{journal.VARIABLE: str(log.with_suffix(".journal"))},
            **{orders.VARIABLE: self._shop_url or ""},
        )
        module = "full_app" if self.orders else "app"
        command = [*TICKWELL, "executor", f"tests.chaos.{module}:app", "--drain", "1s"]
        executor = Program(command, log, variables)
        self._stack.callback(executor.kill)
        return executor.launch()

    def replace_executor(self, ended):
        replacement = self._launch_executor()
        wait_until(lambda: "is connected" in replacement.output, 2 * PATIENCE, interval=POLL)
        self.executors[self.executors.index(ended)] = replacement

    def unharmed(self, programs):
        return [each for each in programs if each not in self.victims]

    def status(self):
        """From any node that answers; None if none does."""
        for node in self.unharmed(self.nodes):
            with suppress(grpc.RpcError):
                return node.api.GetStatus(timeout=2, wait_for_ready=False)
        return None

    def leader_now(self):
        status = self.status()
        leaders = (node for node in self.nodes if status and node.front.address == status.leader)
        return next(leaders, None)

    def leader(self, other_than=None):
        def found():
            leader = self.leader_now()
            return leader not in (other_than, *self.victims) and leader

        return self.wait_until(found, "a leader")

    def wait_until_working(self):
        """Until the leader has every executor, and handlers have been busy since."""

        def all_connected():
            status = self.status()
            listed = status.executors if status else ()
            connected = {process_id(each.name) for each in listed if each.connected}
            return connected >= {executor.pid for executor in self.unharmed(self.executors)}

        self.wait_until(all_connected, "the executors to connect")
        moment = now_us()
        ticked = f"SELECT id FROM tickwell_history WHERE tick_at > {moment} LIMIT 1"
        self.wait_until(lambda: self.stored.query(ticked), "a new tick to run")

    def wait_until(self, predicate, what):
        def holds():
            for program in self.unharmed(self.nodes + self.executors):
                alive = program.running or program not in self.unharmed(self.nodes + self.executors)
                assert alive, f"{program.log.name} has exited:\n{program.output[-3000:]}"
            return predicate()

        return wait_until(holds, PATIENCE, interval=POLL, what=what)

    def starts(self):
        journals = self.directory.glob("*.journal")
        return [start for path in journals for start in journal.read_journal(path)]

    def conclude(self):
        """Lets what is due end, stops everything, and gives the evidence."""
        if self.orders:
            _give_time(lambda: not self.orders.backlog())
        until = now_us()
        _give_time(lambda: self.stored.is_done_until(until))
        for job in self._schedules_set_at:
            if POLICIES[job].fixed_delay:
                _give_time(partial(self.stored.has_ticked_since, job, until))
        for program in (*self.nodes, *self.executors):
            program.kill()
        return self.evidence(until)

    def evidence(self, until):
        ticks = {
            job: range((set_at // period + 1) * period, until + 1, period)
            for job, set_at in self._schedules_set_at.items()
            if (period := POLICIES[job].period)
        }
        return Evidence(
            {job: POLICIES[job] for job in self._schedules_set_at},
            ticks,
            until,
            submits=self.caller.submits,
            cancels=self.caller.cancels,
            runs=self.stored.runs(),
            attempts=self.stored.attempts(),
            losses=self.stored.losses(),
            starts=self.starts(),
            entries=self.orders.entries() if self.orders else [],
            outbox_backlog=self.orders.backlog() if self.orders else 0,
            absences=self.absences,
            drains=self.drains,
            clock_steps=self.clock_steps,
        )

    def crashes(self):
        """No fault is a reason for a halt, or for a traceback in a node's log."""
        logs = {node.log.name: node.output.partition("Traceback") for node in self.nodes}
        shown = [f"{name}: {word}{rest[:3000]}" for name, (_, word, rest) in logs.items() if word]
        return self.halts + shown


def _give_time(predicate):
    with suppress(AssertionError):  # The checker names what is stuck.
        wait_until(predicate, PATIENCE, interval=POLL)
