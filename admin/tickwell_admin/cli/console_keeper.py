"""Keeps a console running beside a node, in a process of its own.

The node holds the listening socket. So it knows the console's address from the start, and while a
console is being replaced, browsers wait instead of being refused.
"""

import logging
import os
import socket
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from subprocess import TimeoutExpired

from tickwell.values.variables import without_ours
from tickwell_admin.cli.tethered import Tethered

log = logging.getLogger("tickwell.console")

_LONGEST_PAUSE = 30
_GRACE = 2


class ConsoleKeeper:
    def __init__(self, listener: socket.socket, flags: Sequence[str]) -> None:
        self._listener = listener
        self._flags = flags
        self._child: Tethered | None = None
        self._stopping = threading.Event()
        self._starting = threading.Lock()

    def start(self, node_address: str) -> None:
        threading.Thread(target=self._keep, args=[node_address], daemon=True).start()

    def stop(self) -> None:
        with self._starting:
            self._stopping.set()
        if self._child:
            self._child.process.terminate()
            with suppress(TimeoutExpired):
                self._child.process.wait(_GRACE)
            self._child.process.kill()

    def _keep(self, node_address: str) -> None:
        pause = 0.0
        while not self._stopping.wait(pause):
            began = time.monotonic()
            try:
                ending = self._run_one(node_address)
            except OSError as error:
                ending = f"could not be started ({error.strerror})"
            lasted = time.monotonic() - began > _LONGEST_PAUSE
            pause = 0 if lasted else min(2 * pause + 0.1, _LONGEST_PAUSE)
            if not self._stopping.is_set():
                log.warning("The console %s. Starting another.", ending)

    def _run_one(self, node_address: str) -> str:
        # It faces browsers, so it is not told the database's URL or the first token.
        env = without_ours(os.environ)
        number = self._listener.fileno()
        command = ["console", "--socket", str(number), "--url", node_address, *self._flags]
        with self._starting:
            if self._stopping.is_set():
                return "was not started"
            child = self._child = Tethered(command, env, inherits=[number])
        try:
            child.begin()
            return f"ended with status {child.process.wait()}"
        finally:
            child.close()
