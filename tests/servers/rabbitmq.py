"""A throwaway RabbitMQ. Its AMQP, epmd and Erlang distribution ports are all on loopback."""

import contextlib
import os
import secrets
import shutil
import signal
from pathlib import Path
from typing import Self

from .ports import free_port, knock
from .process import MissingServer, Process, find_program, scratch_directory

CONFIG = """
listeners.tcp.1 = 127.0.0.1:{port}
default_user = tickwell
default_pass = {password}
log.console = true
log.file = false
"""
# Also for the helper node that RabbitMQ starts first. Busy-waiting would starve other tests.
ERLANG_FLAGS = "-kernel inet_dist_use_interface {127,0,0,1} +sbwt none +sbwtdcpu none +sbwtdio none"


class RabbitMQ:
    def __init__(self) -> None:
        self.port = free_port()
        self._password = secrets.token_hex(8)
        self.url = f"amqp://tickwell:{self._password}@127.0.0.1:{self.port}/%2F"
        self._cleanup = contextlib.ExitStack()

    @classmethod
    def find(cls) -> Path | None:
        # Not Debian's wrapper in sbin, which switches to the system service's user and files.
        return find_program("epmd") and find_program("rabbitmq-server", "/usr/lib/rabbitmq/bin")

    def __enter__(self) -> Self:
        if self.find() is None:
            raise MissingServer("RabbitMQ is not installed: install the package rabbitmq-server")
        with self._cleanup as cleanup:
            directory = scratch_directory("rabbitmq")
            cleanup.callback(shutil.rmtree, directory, ignore_errors=True)
            config = CONFIG.format(port=self.port, password=self._password)
            (directory / "rabbitmq.conf").write_text(config)
            epmd_port = free_port()
            env = _environment(directory, epmd_port)
            # An epmd of its own, or Erlang would start one that outlives it.
            for program, port in ((find_program("epmd"), epmd_port), (self.find(), self.port)):
                process = Process([program], directory / "log", env=env, cwd=directory)
                cleanup.callback(_kill_with_children, process)
                process.wait_until_ready(lambda port=port: knock(port), OSError)
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()


def _environment(directory, epmd_port):
    return {
        "PATH": os.environ["PATH"],
        "LANG": "C.UTF-8",
        "HOME": str(directory),
        "ERL_AFLAGS": ERLANG_FLAGS,
        "ERL_EPMD_ADDRESS": "127.0.0.1",
        "ERL_EPMD_PORT": str(epmd_port),
        "RABBITMQ_NODENAME": "tickwell@localhost",
        "RABBITMQ_DIST_PORT": str(free_port()),
        "RABBITMQ_CONFIG_FILE": f"{directory}/rabbitmq.conf",
        "RABBITMQ_CONF_ENV_FILE": f"{directory}/none",
        "RABBITMQ_ADVANCED_CONFIG_FILE": f"{directory}/none.config",
        "RABBITMQ_ENABLED_PLUGINS_FILE": f"{directory}/enabled_plugins",
        "RABBITMQ_MNESIA_BASE": f"{directory}/data",
        "RABBITMQ_LOG_BASE": f"{directory}/logs",
    }


def _kill_with_children(process):
    if process.running:
        os.killpg(process.pid, signal.SIGKILL)  # The program is a script, and the broker its child.
    process.kill()
