"""A throwaway Redis on its default settings. Only the benchmark's Celery needs it."""

import shutil
import socket
from pathlib import Path
from typing import Self

from .ports import free_port
from .process import MissingServer, Process, find_program, scratch_directory


class Redis:
    def __init__(self) -> None:
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    @classmethod
    def require(cls) -> Path:
        if program := find_program("redis-server"):
            return program
        raise MissingServer("Redis is not installed: install the package redis-server")

    def __enter__(self) -> Self:
        command = [self.require(), "--bind", "127.0.0.1", "--port", str(self.port)]
        self._directory = scratch_directory("redis")
        self._process = Process(command, self._directory / "log", cwd=self._directory)
        self.pid = self._process.pid
        address = ("127.0.0.1", self.port)
        self._process.wait_until_ready(lambda: socket.create_connection(address).close(), OSError)
        return self

    def __exit__(self, *exception: object) -> None:
        self._process.kill()
        shutil.rmtree(self._directory, ignore_errors=True)
