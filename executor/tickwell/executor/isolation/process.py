"""The executor's end of one isolated process."""

import asyncio
import json
import os
import socket
import sys
from contextlib import ExitStack, suppress

import msgspec

from tickwell.executor import endings
from tickwell.executor.attempt import Attempt
from tickwell.executor.children.child import LINGER_SECONDS, Child, Children
from tickwell.executor.endings import Ending
from tickwell.executor.events import first
from tickwell.executor.isolation import messages
from tickwell.executor.isolation.messages import as_line
from tickwell.executor.isolation.recipe import Recipe

LOAD_SECONDS = 120

# The path comes first, since Tickwell itself may be found only through it.
_BOOT = (
    "import json, sys; sys.path[:] = json.loads(sys.argv.pop()); "
    "from tickwell.executor.isolation.inside import serve; serve(*map(int, sys.argv[1:]))"
)
_decode = msgspec.json.Decoder(messages.Answer).decode


class IsolatedProcess:
    """Call `load` first and `end` last, which is harmless to repeat."""

    def __init__(self, children: Children) -> None:
        self.has_run = False
        self.ended = False
        self._attempt: Attempt | None = None
        self._answer: messages.Answer | None = None
        self._answered = asyncio.Event()
        self._socket, its_socket = socket.socketpair()
        self._socket.setblocking(False)
        with its_socket, ExitStack() as copies:
            fds = [its_socket.fileno(), os.dup(1), os.dup(2)]
            for fd in fds[1:]:
                copies.callback(os.close, fd)
            # -u unbuffers C's output as well as Python's, and faulthandler shows where a crash was.
            flags = ["-u", "-P", "-X", "faulthandler", *["-O"] * sys.flags.optimize]
            path = json.dumps([str(each) for each in sys.path])
            command = [sys.executable, *flags, "-c", _BOOT, *map(str, fds), path]
            self._child = Child(children, command, pass_fds=fds)
        self.exited = self._child.exited
        self._listening = asyncio.create_task(self._listen(), name="tickwell-isolated")

    async def load(self, recipe: Recipe, abandoned: asyncio.Event) -> str | None:
        """Has it import the app. Gives the problem, if there is one."""
        answer = await self._ask(recipe, abandoned, timeout=LOAD_SECONDS)
        if isinstance(answer, messages.Loaded):
            return answer.problem or None
        if not self.exited.is_set():
            return f"An isolated process had not loaded the app after {LOAD_SECONDS} s."
        await self.end()
        return (
            f"An isolated process {self._child.fate} while loading the app.{self._child.last_words}"
        )

    async def run(self, attempt: Attempt, halted: asyncio.Event) -> Ending:
        """If the handler is stopped or crashes, this ends the process, and waits for that."""
        self.has_run = True
        self._child.read_output()  # What is there already is not this attempt's.
        self._attempt, self._child.on_output = attempt, attempt.write_log
        try:
            answer = await self._ask(messages.Run(attempt.start.SerializeToString()), halted)
            if isinstance(answer, messages.Ended):
                self._child.read_output()
                return answer.ending
            stopped_as = attempt.stopped_as
            # One that has said `Terminated` is about to die, and its status tells of what.
            await self.end(linger_unless=halted if answer else None)
        finally:
            self._attempt = self._child.on_output = None
        if isinstance(self._answer, messages.Ended) and not stopped_as:
            return self._answer.ending  # It died just after it had answered.
        ending = stopped_as or endings.failed(f"The handler's process {self._child.fate}.")
        if isinstance(self._answer, messages.Terminated):
            return ending._replace(traceback=self._answer.traceback)
        return ending

    async def retire(self) -> None:
        """It gets a moment to exit by itself, and so to run its `atexit` functions."""
        await self.end(linger_unless=asyncio.Event())

    async def end(self, *, linger_unless: asyncio.Event | None = None) -> None:
        if self.ended:
            return
        self.ended = True
        try:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_WR)
            await self._child.end(linger_unless=linger_unless)
            await first(self._listening, timeout=LINGER_SECONDS)
        finally:
            self._listening.cancel()
            await first(self._listening)
            self._socket.close()

    async def _ask(
        self, question: msgspec.Struct, halted: asyncio.Event, timeout: float | None = None
    ) -> messages.Answer | None:
        self._answer = None
        self._answered.clear()
        loop = asyncio.get_running_loop()
        sending = asyncio.create_task(loop.sock_sendall(self._socket, as_line(question)))
        try:
            await first(self._answered, self.exited, halted, timeout=timeout)
        finally:
            sending.cancel()
            await asyncio.gather(sending, return_exceptions=True)  # Its death says more.
        return self._answer

    async def _listen(self) -> None:
        loop, unread = asyncio.get_running_loop(), b""
        with suppress(OSError):
            while data := await loop.sock_recv(self._socket, 1 << 16):
                *lines, unread = (unread + data).split(b"\n")
                for line in lines:
                    self._hear(_decode(line))

    def _hear(self, message: messages.Answer) -> None:
        if not isinstance(message, messages.Progressed):
            self._answer = message
            self._answered.set()
        elif self._attempt and self._attempt.start.attempt_id == message.attempt_id:
            self._attempt.latest_progress = message.progress
