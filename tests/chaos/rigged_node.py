"""A node with a proxy on each of its connections, and the launcher's traps inside."""

import os
import sys
from contextlib import suppress

from tests.harness import TICKWELL, Node
from tests.servers import TcpProxy, free_port


class RiggedNode(Node):
    """Clients call `address`. Executors and other nodes come through `front`, as it advertises."""

    def __init__(self, directory, db, etcd_endpoints, *, cluster, zone, fenced):
        directory.mkdir()
        self.name, self._directory = directory.name, directory
        port = free_port()
        self.front, self.to_sql = TcpProxy(port), TcpProxy(db)
        self.to_etcd = [TcpProxy(endpoint) for endpoint in etcd_endpoints]
        for proxy in self._proxies:
            proxy.start()
        flags = [f"--advertise={self.front.address}", f"--cluster={cluster}"]
        flags += [f"--etcd={proxy.address}" for proxy in self.to_etcd]
        log = directory.with_suffix(".log")
        super().__init__(self.to_sql.reroute(db), *flags, log=log, port=port, env={"TZ": zone})
        launcher = [sys.executable, "-m", "tests.chaos.launcher", str(directory)]
        self.command = [*launcher, *self.command[len(TICKWELL) :]]
        if not fenced:
            (directory / "no-fence").touch()

    def __repr__(self):
        return self.name

    @property
    def _proxies(self):
        return [self.front, self.to_sql, *self.to_etcd]

    def launch(self):
        self.front.heal()
        return super().launch()

    def kill(self):
        super().kill()
        self.front.refuse()  # As the port behind it does now.

    def close(self):
        super().kill()
        self.api.channel.close()
        for proxy in self._proxies:
            proxy.close()

    @property
    def frozen(self):
        return os.waitid(os.P_PID, self.pid, os.WSTOPPED | os.WNOHANG | os.WNOWAIT) is not None

    def freeze_at(self, point):
        """It is `frozen` once it gets there, which only a leader does."""
        (self._directory / f"freeze-at-{point}").touch()

    def call_off_freeze(self, point):
        """False if it is too late: the node has stopped, or is about to."""
        with suppress(FileNotFoundError):
            (self._directory / f"freeze-at-{point}").unlink()
            return True
        return False

    def stall(self):
        (self._directory / "stall").touch()

    def end_stall(self):
        (self._directory / "stall").unlink()

    def set_clock(self, seconds_ahead):
        (self._directory / "clock").write_text(str(seconds_ahead))
