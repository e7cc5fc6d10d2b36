"""What the database servers have in common."""

import asyncio
import fcntl
import hashlib
import inspect
import itertools
import os
import secrets
import shutil
import signal
from abc import ABC, abstractmethod
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Self

from .ports import free_port
from .process import MissingServer, scratch_directory

REPOSITORY = Path(__file__).resolve().parents[2]
TEMPLATES = REPOSITORY / ".servers_cache"


class DatabaseServer(ABC):
    """A server with its default settings, plus any in `settings`.

    `durable=False` skips syncing to disk. Commits then survive `kill()`, but not a power cut.
    Methods block, and may be called from a thread that runs an event loop.
    """

    scheme: str
    how_to_install: str
    connection_errors: tuple[type[Exception], ...]
    stop_signal = signal.SIGTERM

    def __init__(self, *, durable: bool = True, settings: dict[str, object] | None = None) -> None:
        self.durable = durable
        self.settings = settings or {}
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.user = "tickwell"
        self.password = secrets.token_hex(8)
        self.directory = None
        self._process = None
        self._numbers = itertools.count(1)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.running

    def start(self) -> None:
        """Start on the same port and data as before, unless running, and wait until it answers."""
        if self.running:
            return
        program = self.find()
        if program is None:
            raise MissingServer(f"{type(self).__name__} is not installed: {self.how_to_install}")
        first_start = self.directory is None
        if first_start:
            self.directory = scratch_directory(type(self).__name__.lower())
            self._copy_template(program, self.directory / "data")
        self._process = self._launch(program)
        self._process.wait_until_ready(lambda: self.execute("SELECT 1"), self.connection_errors)
        if first_start:
            self._create_account()

    def stop(self) -> None:
        """Shut down cleanly, keeping the data."""
        if self.running:
            self._process.stop(self.stop_signal)

    def kill(self) -> None:
        """Crash, keeping the data."""
        if self.running:
            self._process.kill()

    def restart(self) -> None:
        self.stop()
        self.start()

    def close(self) -> None:
        """Stop and delete the data."""
        self.kill()
        if self.directory:
            shutil.rmtree(self.directory, ignore_errors=True)
            self.directory = None

    def create_database(self) -> str:
        """Make an empty database that an ordinary account owns, and return its URL."""
        self.start()
        name = f"tickwell{next(self._numbers)}"
        self._create_database(name)
        return f"{self.scheme}://{self.user}:{self.password}@{self.address}/{name}"

    def drop_database(self, url: str) -> None:
        self._drop_database(url.rpartition("/")[2])

    def execute(self, *statements: str, url: str = "") -> list[tuple[object, ...]]:
        """Run statements as the superuser, in `url`'s database, and return the last one's rows."""
        with ThreadPoolExecutor(1) as thread:
            work = self._execute(statements, url.rpartition("/")[2] or None)
            return thread.submit(asyncio.run, work).result()

    def _copy_template(self, program, data):
        # Initialising takes MySQL many seconds, so it is done once per checkout.
        recipe = (program, program.stat().st_mtime, os.getuid(), inspect.getsource(type(self)))
        template = TEMPLATES / hashlib.sha256(repr(recipe).encode()).hexdigest()[:16]
        TEMPLATES.mkdir(exist_ok=True)
        with template.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not template.exists():
                self._initialise(program, data)
                unfinished = template.with_suffix(".new")
                shutil.copytree(data, unfinished, dirs_exist_ok=True)
                unfinished.rename(template)
                return
        shutil.copytree(template, data)

    @classmethod
    @abstractmethod
    def find(cls) -> Path | None:
        """The server's program, if it is installed."""

    @abstractmethod
    def drop_connections(self) -> None:
        """End every session of the ordinary account, from the server's side."""

    @abstractmethod
    def _initialise(self, program, data): ...

    @abstractmethod
    def _launch(self, program): ...

    @abstractmethod
    def _create_account(self): ...

    @abstractmethod
    def _create_database(self, name): ...

    @abstractmethod
    def _drop_database(self, name): ...

    @abstractmethod
    async def _execute(self, statements, database): ...
