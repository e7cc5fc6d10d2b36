"""Bridges as processes, and an app that is driven through the API."""

import socket

from tests.bridge.stand_in import ACCESS_TOKEN, StandIn
from tests.harness import TICKWELL
from tests.node.shop import ONCE, Shop
from tests.servers import free_port
from tests.waiting import wait_until
from tickwell.v1 import types_pb2 as pb


def start_bridge(processes, node, *flags, env=None, wait=True):
    port = free_port()
    command = [*TICKWELL, "xxl-bridge", "--listen", str(port), *flags]
    variables = {**node.client_env, "TICKWELL_ACCESS_TOKEN": ACCESS_TOKEN, **(env or {})}
    bridge = processes.run(command, env=variables)
    bridge.port, bridge.url = port, f"http://127.0.0.1:{port}"
    return listening(bridge) if wait else bridge


def listening(bridge):
    address = ("127.0.0.1", bridge.port)
    bridge.process.wait_until_ready(lambda: socket.create_connection(address).close(), OSError)
    return bridge


class Service(Shop):
    """An app whose executors are XXL-JOB's."""

    def __init__(self, node, app):
        super().__init__(node, app)
        self._stand_ins = []

    def __exit__(self, *error):
        for each in self._stand_ins:
            each.stop()
        super().__exit__(*error)

    def stand_in(self, bridge=None, form="2.5", **options):
        self._stand_ins.append(stand_in := StandIn(self.app, form, **options).start())
        if bridge:
            assert stand_in.register(bridge)["code"] == 200
            self.wait_for(stand_in.url)
        return stand_in

    def executors(self):
        mine = (each for each in self.node.status().executors if each.app == self.app)
        return {each.name: each for each in mine if each.connected and not each.draining}

    def wait_for(self, url):
        return wait_until(lambda: self.executors().get(url), 60, what=f"{url} to join")

    def define(self, job="job", **values):
        if "program" not in values:
            values.setdefault("handler", job)
        self.edit(job, **{**ONCE, **values})

    def log(self, run):
        chunks = self.api.ReadLog(run=self.selector(run)).chunks
        return "".join(chunk.text for chunk in chunks)

    def outcomes(self, run):
        """Once it has ended."""
        ended = wait_until(lambda: (got := self.wait(run)).ended_at_us and got, 60)
        names = (pb.Outcome.Name(each.outcome) for each in ended.attempts)
        return [name.removeprefix("OUTCOME_").lower() for name in names]
