"""`make cluster`: three nodes, etcd, PostgreSQL and two executors, to break at will."""

import cmd
import secrets
import shlex
import sys
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import grpc

from tests.harness import ADMIN_TOKEN, TICKWELL, Processes, environment
from tests.servers import Etcd, MissingServer, Postgres, free_port
from tests.servers.process import scratch_directory
from tests.waiting import wait_until
from tickwell_admin.cli.welcome import DEMO

HELP = """\
Type a command and a name: node1 to node3, executor1, executor2, or leader.

  kill NAME     kill -9
  stop NAME     SIGTERM, as in an upgrade
  freeze NAME   SIGSTOP, like a host that has gone silent
  start NAME    start or thaw it
  status        who leads, and who is connected
  quit          stop everything and delete the data; so does Ctrl-C

`kill` and `start` also take etcd and postgres.
"""


class LocalCluster:
    """Plain nodes, as a site would run them. Executors find them at `url`."""

    def __init__(self, processes, db, etcd, flags=lambda: ()):
        self.processes = processes
        shared = [f"--etcd={','.join(etcd.endpoints)}", f"--cluster=local-{secrets.token_hex(4)}"]
        self.nodes = [processes.node(db, *shared, *flags(), wait=False) for _ in range(3)]
        for node in self.nodes:
            node.wait_until_serving()
        self.url = ",".join(node.address for node in self.nodes)

    @property
    def client_env(self):
        return environment(TICKWELL_URL=self.url, TICKWELL_TOKEN=ADMIN_TOKEN)

    def executor(self, target, **variables):
        return self.processes.executor(self, target, env=variables)

    def status(self):
        def ask():
            for node in self.nodes:
                with suppress(grpc.RpcError):
                    return node.api.GetStatus(timeout=0.5, wait_for_ready=False)
            return None

        return wait_until(ask, what="a node to answer")

    def leader(self):
        """The node that leads now, if any."""
        address = self.status().leader
        return next((node for node in self.nodes if node.address == address), None)


class Prompt(cmd.Cmd):
    prompt = "cluster> "

    def __init__(self, cluster, executors, servers):
        super().__init__()
        self.cluster, self.servers = cluster, servers
        self.programs = {f"node{n}": each for n, each in enumerate(cluster.nodes, 1)}
        self.programs |= {f"executor{n}": each for n, each in enumerate(executors, 1)}
        self.last_fault = None

    def do_kill(self, name):
        self._strike(self.servers.get(name) or self._find(name), lambda each: each.kill())

    def do_stop(self, name):
        def stop(program):
            if program.running:
                program.thaw()
                program.stop()  # Waits, or a quick `start` would find it still there.

        self._strike(self._find(name), stop)

    def do_freeze(self, name):
        self._strike(self._find(name), lambda each: each.freeze())

    def do_start(self, name):
        if name in self.servers:
            self.servers[name].start()
        elif program := self._find(name):
            program.thaw() if program.running else program.launch()

    def do_status(self, _):
        status = self.cluster.processes.run([*TICKWELL, "status"], env=self.cluster.client_env)
        status.wait()
        print(status.output)

    def do_help(self, _):
        print(HELP)

    def do_quit(self, _):
        return True

    do_EOF = do_quit

    def default(self, line):
        print(f"There is no command {line.split()[0]!r}. Try help.")

    def emptyline(self):
        pass  # Or it would repeat the last kill.

    def announce_leaders(self, done):
        said = None
        while not done.wait(0.1):
            if (now := self._leader()) and now != said:
                said, fault = now, self.last_fault
                since = f", seen {time.monotonic() - fault:.1f} s after the fault" if fault else ""
                print(f"\r{now[0]} leads, in epoch {now[1]}{since}.", flush=True)
                print(self.prompt, end="", flush=True)

    def _leader(self):
        with suppress(AssertionError):  # No node answers.
            status = self.cluster.status()
            for name, program in self.programs.items():
                if getattr(program, "address", None) == status.leader:
                    return name, status.epoch
        return None

    def _find(self, name):
        found = self.programs.get(now[0] if name == "leader" and (now := self._leader()) else name)
        if not found:
            print(
                "No node leads." if name == "leader" else f"Name one of {', '.join(self.programs)}."
            )
        return found

    def _strike(self, victim, harm):
        if victim:
            self.last_fault = time.monotonic()
            harm(victim)


@contextmanager
def _prompt():
    with ExitStack() as stack:
        postgres, etcd = stack.enter_context(Postgres()), stack.enter_context(Etcd(3))
        processes = stack.enter_context(Processes(scratch_directory("cluster")))
        cluster = LocalCluster(
            processes, postgres.create_database(), etcd, lambda: [f"--console={free_port()}"]
        )
        prompt = Prompt(
            cluster,
            [cluster.executor(DEMO) for _ in range(2)],
            {"postgres": postgres, "etcd": etcd},
        )
        _introduce(cluster, prompt.programs)
        done = threading.Event()
        threading.Thread(target=prompt.announce_leaders, args=[done], daemon=True).start()
        stack.callback(done.set)
        yield prompt


def _introduce(cluster, programs):
    for name, program in programs.items():
        print(f"{name:10} {getattr(program, 'address', ''):16} {program.log}")
    first = cluster.nodes[0]
    first.api.CreateUser(name="admin", roles={"*": "ROLE_ADMIN"})
    link = first.api.CreateLink(name="admin", kind="LINK_KIND_SIGN_IN").link
    consoles = [f"http://127.0.0.1:{node.command[-1].partition('=')[2]}" for node in cluster.nodes]
    tickwell = shlex.quote(str(Path(sys.executable).with_name("tickwell")))
    print(f"\nSign in to node1's console at {consoles[0]}/link/{link.secret}")
    print(f"The others then work too: {' and '.join(consoles[1:])}")
    print("\nIn another terminal:\n")
    print(f"  export TICKWELL_URL={cluster.url} TICKWELL_TOKEN={ADMIN_TOKEN}")
    print(f"  {tickwell} submit close_order order_id=42 --delay 10s --wait\n")
    print(HELP, flush=True)


if __name__ == "__main__":
    print("Starting PostgreSQL, etcd, three nodes and two executors.\n", flush=True)
    try:
        with suppress(KeyboardInterrupt), _prompt() as prompt:
            prompt.cmdloop()
    except MissingServer as missing:
        sys.exit(str(missing))
