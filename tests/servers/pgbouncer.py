"""A throwaway PgBouncer in transaction mode, in front of a throwaway PostgreSQL."""

import contextlib
import shutil
from collections.abc import Iterator
from pathlib import Path

from .ports import free_port, knock
from .postgres import Postgres
from .process import MissingServer, Process, find_program, scratch_directory, unprivileged

CONFIG = """
[databases]
* = host=127.0.0.1 port={server.port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users
pool_mode = transaction
server_round_robin = 1
"""


class PgBouncer:
    """It hands out its sessions in turn, so that nothing can work by getting the same one."""

    def __init__(self, server: Postgres) -> None:
        self.server, self.port = server, free_port()

    @classmethod
    def find(cls) -> Path | None:
        return find_program("pgbouncer")

    def reroute(self, url: str) -> str:
        return url.replace(f"@{self.server.address}/", f"@127.0.0.1:{self.port}/")

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        if self.find() is None:
            raise MissingServer("PgBouncer is not installed: install the package pgbouncer")
        directory = scratch_directory("pgbouncer")
        (directory / "users").write_text(f'"{self.server.user}" "{self.server.password}"\n')
        (directory / "pgbouncer.ini").write_text(CONFIG.format(server=self.server, port=self.port))
        self._directory = directory
        self._start()
        try:
            yield
        finally:
            self._process.kill()
            shutil.rmtree(directory, ignore_errors=True)

    def restart(self) -> None:
        """`kill -9`, and a start on the same port."""
        self._process.kill()
        self._start()

    def _start(self):
        command = unprivileged([self.find(), "pgbouncer.ini"], self._directory)
        self._process = Process(command, self._directory / "log", cwd=self._directory)
        self._process.wait_until_ready(lambda: knock(self.port), OSError)
