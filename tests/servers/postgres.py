"""A throwaway PostgreSQL."""

import base64
import contextlib
import hashlib
import hmac
import os
import signal
from pathlib import Path

import asyncpg

from tests.waiting import wait_until

from .database import DatabaseServer
from .process import Process, find_program, run, unprivileged


class Postgres(DatabaseServer):
    scheme = "postgresql"
    how_to_install = "install the package postgresql"
    connection_errors = (OSError, asyncpg.PostgresError)
    stop_signal = signal.SIGINT  # SIGTERM would wait for the clients to leave

    @classmethod
    def find(cls) -> Path | None:
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        program = find_program("postgres", *debian)
        return program and program.resolve()

    def drop_connections(self) -> None:
        sessions = f"pg_stat_activity WHERE usename = '{self.user}'"
        ended = self.execute(f"SELECT pid, pg_terminate_backend(pid) FROM {sessions}")
        pids = {pid for pid, _ in ended}
        wait_until(
            lambda: not pids & {pid for (pid,) in self.execute(f"SELECT pid FROM {sessions}")}
        )

    def kill(self) -> None:
        if not self.running:
            return
        # Backends are sessions of their own, and one that is left keeps the next server out.
        self._process.freeze()
        backends = [pid for pid, parent, _ in _processes() if parent == self._process.pid]
        for pid in backends:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        wait_until(lambda: all(dead for pid, _, dead in _processes() if pid in backends))
        self._process.kill()

    def close(self) -> None:
        if self.running:
            self._process.stop(signal.SIGQUIT)  # as quick as a kill, but frees the shared memory
        super().close()

    def _initialise(self, program, data):
        command = [program.with_name("initdb"), data, "--username=postgres", "--no-sync"]
        command += ["--encoding=UTF8", "--no-locale"]
        command += ["--auth-local=trust", "--auth-host=scram-sha-256"]
        run(unprivileged(command, self.directory), cwd=self.directory)

    def _launch(self, program):
        settings = {
            "listen_addresses": "127.0.0.1",
            "port": self.port,
            "unix_socket_directories": self.directory,
            **({} if self.durable else {"fsync": "off", "full_page_writes": "off"}),
            **self.settings,
        }
        command = [program, "-D", self.directory / "data"]
        command += [f"--{name}={value}" for name, value in settings.items()]
        options = {"kill_signal": signal.SIGQUIT, "cwd": self.directory}
        return Process(unprivileged(command, self.directory), self.directory / "log", **options)

    def _create_account(self):
        password = self.password if self.durable else _cheap_verifier(self.password)
        self.execute(f"CREATE USER {self.user} PASSWORD '{password}'")

    def _create_database(self, name):
        self.execute(f"CREATE DATABASE {name} OWNER {self.user}")

    def _drop_database(self, name):
        self.execute(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")

    async def _execute(self, statements, database):
        connection = await asyncpg.connect(
            host=str(self.directory),
            port=self.port,
            user="postgres",
            database=database or "postgres",
        )
        try:
            results = [await connection.fetch(statement) for statement in statements]
        finally:
            await connection.close()
        return [tuple(row) for row in results[-1]]


def _cheap_verifier(password):
    """For SCRAM with one round. asyncpg does the usual 4,096 in Python, for every connection."""
    salt = os.urandom(16)
    salted = hashlib.pbkdf2_hmac("sha256", password.encode(), salt, 1)
    client, server = (hmac.digest(salted, key, "sha256") for key in (b"Client Key", b"Server Key"))
    parts = (salt, hashlib.sha256(client).digest(), server)
    return "SCRAM-SHA-256$1:{}${}:{}".format(*(base64.b64encode(each).decode() for each in parts))


def _processes():
    """Each process's id, its parent's, and whether it has ended. Empty without /proc."""
    for path in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            state, parent = (path / "stat").read_text().rpartition(")")[2].split()[:2]
            yield int(path.name), int(parent), state == "Z"
