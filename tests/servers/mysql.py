"""A throwaway MySQL or MariaDB."""

import contextlib
import functools
import os
import pwd
from pathlib import Path

import asyncmy

from tests.waiting import wait_until

from .database import REPOSITORY, DatabaseServer
from .process import Process, find_program, run

ALLOW_ROOT = ["--user=root"] if os.geteuid() == 0 else []


class _MySQLFamily(DatabaseServer):
    scheme = "mysql"
    connection_errors = (OSError, asyncmy.errors.OperationalError)
    superuser: str
    options: tuple[str, ...]
    fast_options: tuple[str, ...]

    def drop_connections(self) -> None:
        self._end_sessions()

    def _end_sessions(self, database=None):
        def sessions():
            rows = self.execute("SHOW PROCESSLIST")
            return {row[0] for row in rows if row[1] == self.user and database in (None, row[3])}

        ending = sessions()
        for session in ending:
            with contextlib.suppress(asyncmy.errors.MySQLError):  # it has just left by itself
                self.execute(f"KILL {session}")
        wait_until(lambda: not ending or ending.isdisjoint(sessions()))

    def _launch(self, program):
        command = [program, "--no-defaults", *ALLOW_ROOT, *self.options]
        command += [f"--datadir={self.directory}/data", f"--tmpdir={self.directory}"]
        command += [f"--socket={self.directory}/socket", "--skip-name-resolve"]
        command += ["--bind-address=127.0.0.1", f"--port={self.port}"]
        if not self.durable:
            command += ["--innodb-flush-log-at-trx-commit=2", "--innodb-flush-method=nosync"]
            command += ["--innodb-doublewrite=0", *self.fast_options]
        command += [f"--{name}={value}" for name, value in self.settings.items()]
        return Process(command, self.directory / "log")

    def _create_account(self):
        self.execute(f"CREATE USER {self.user} IDENTIFIED BY '{self.password}'")

    def _create_database(self, name):
        self.execute(f"CREATE DATABASE {name}", f"GRANT ALL ON {name}.* TO {self.user}")

    def _drop_database(self, name):
        self._end_sessions(name)  # an open transaction would block the drop
        self.execute(f"DROP DATABASE IF EXISTS {name}")

    async def _execute(self, statements, database):
        connection = await asyncmy.connect(
            unix_socket=f"{self.directory}/socket",
            user=self.superuser,
            database=database,
            autocommit=True,
        )
        try:
            async with connection.cursor() as cursor:
                for statement in statements:
                    await cursor.execute(statement)
                return list(await cursor.fetchall())
        finally:
            await connection.ensure_closed()


class MariaDB(_MySQLFamily):
    how_to_install = "install the package mariadb-server"
    superuser = pwd.getpwuid(os.geteuid()).pw_name
    options = ("--loose-innodb-snapshot-isolation=ON",)  # the default from 11.6.2 on
    fast_options = ("--debug-no-sync", "--innodb-log-file-size=16M")

    @classmethod
    def find(cls) -> Path | None:
        helpers = find_program("mariadb-install-db") and find_program("my_print_defaults")
        return helpers and find_program("mariadbd")

    def _initialise(self, program, data):
        command = [find_program("mariadb-install-db"), "--no-defaults", f"--datadir={data}"]
        command += ["--skip-test-db", "--skip-name-resolve", "--innodb-log-file-size=16M"]
        run([*command, f"--auth-root-socket-user={self.superuser}", f"--tmpdir={self.directory}"])


class MySQL(_MySQLFamily):
    """As on any MySQL 8, asyncmy can log in only with TLS or `allow_public_key_retrieval`."""

    how_to_install = "run `make mysql`, which installs conda-forge's mysql-server"
    superuser = "root"
    options = ("--mysqlx=OFF",)  # it would take a fixed port
    fast_options = ("--skip-log-bin", "--performance-schema=OFF", "--innodb-redo-log-capacity=16M")

    @classmethod
    @functools.cache
    def find(cls) -> Path | None:
        program = find_program("mysqld", REPOSITORY / ".venv/mysql/bin")
        # MariaDB installs a `mysqld` too.
        return program if program and "MariaDB" not in run([program, "--version"]) else None

    def _initialise(self, program, data):
        command = [program, "--no-defaults", *ALLOW_ROOT, "--initialize-insecure"]
        run([*command, f"--datadir={data}", "--innodb-redo-log-capacity=16M"])
