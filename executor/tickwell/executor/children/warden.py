"""Makes sure that no child, and none of its files, outlives the executor."""

import asyncio
import os
import subprocess
import sys
import threading
from contextlib import suppress

from tickwell.executor.children import groups


class Warden:
    """A small process that outlives `kill -9`. It starts when there is first something to watch."""

    def __init__(self) -> None:
        self._watched: set[int | str] = set()
        self._process: subprocess.Popen[bytes] | None = None
        self._exited = asyncio.Event()

    def watch(self, child_or_folder: int | str) -> None:
        self._watched.add(child_or_folder)
        if self._process is None or self._process.returncode is not None:
            self._start()
        else:
            self._order(groups.WATCH, child_or_folder)

    def release(self, child_or_folder: int | str) -> None:
        self._watched.discard(child_or_folder)
        self._order(groups.RELEASE, child_or_folder)

    def dismiss(self) -> asyncio.Event:
        """Has it do away with whatever is still watched. The event is set when it has."""
        if self._process is None:
            self._exited.set()
        self._hang_up()
        return self._exited

    def _start(self) -> None:
        self._hang_up()
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-S", groups.__file__, str(os.getpid())],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
        )
        self._exited = exit_of(self._process)
        for each in self._watched:
            self._order(groups.WATCH, each)

    def _order(self, verb: bytes, subject: int | str) -> None:
        if self._process and self._process.stdin:
            with suppress(BrokenPipeError):  # It was killed. The next `watch` replaces it.
                self._process.stdin.write(verb + os.fsencode(str(subject)) + groups.END_OF_ORDER)

    def _hang_up(self) -> None:
        process, self._process = self._process, None
        if process and process.stdin:
            process.stdin.close()


def exit_of(process: subprocess.Popen[bytes]) -> asyncio.Event:
    """asyncio's own subprocesses will not do: uvloop forks, and `wait` waits for the pipes too."""
    loop, exited = asyncio.get_running_loop(), asyncio.Event()

    def wait() -> None:
        process.wait()
        with suppress(RuntimeError):  # The executor has gone, and its loop is closed.
            loop.call_soon_threadsafe(exited.set)

    threading.Thread(target=wait, name="tickwell-child", daemon=True).start()
    return exited
