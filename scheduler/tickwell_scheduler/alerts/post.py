"""The node's side of `apprise_process.py`.

Importing Apprise takes half a second of the GIL, and a send that hangs cannot be cancelled. So it
has a process of its own, which starts when it is needed and ends when it has been idle a while.
"""

import asyncio
import itertools
import json
import os
import socket
import subprocess
import sys
from contextlib import suppress
from typing import Any

from tickwell.values.variables import without_ours
from tickwell_scheduler.alerts.wording import Message

PATIENCE = 45.0  # Seconds. Apprise gives up before that.
IDLE = 60.0
_COMMAND = [sys.executable, "-P", "-m", "tickwell_scheduler.alerts.apprise_process"]

Answer = dict[str, Any]


class Post:
    def __init__(self) -> None:
        self._numbers = itertools.count()
        self._starting = asyncio.Lock()
        self._process: _Process | None = None

    async def describe(self, url: str) -> Answer:
        """Has `error`; or else `service`, `address` and `email`. It sends nothing."""
        return await self._ask({"url": url})

    async def send(self, url: str, email: str, message: Message) -> tuple[bool, str]:
        """Gives whether it is done with, and why it did not reach all. It is done with once it
        has reached anybody, or `email` has been refused for good."""
        answer = await self._ask({"url": url, "email": email, "message": message._asdict()})
        return answer.get("done", False), answer["error"]

    async def _ask(self, request: dict[str, Any]) -> Answer:
        try:
            async with asyncio.timeout(PATIENCE):
                async with self._starting:
                    if self._process is None or self._process.ended:
                        self._process = await _Process.start()
                return await self._process.ask(next(self._numbers), request)
        except TimeoutError:
            return {"error": f"No answer in {PATIENCE:g} s.", "passing": True}
        except OSError as error:
            return {"error": f"The process that sends alerts failed: {error}", "passing": True}


class _Process:
    """It exits when its socket closes, so it does not outlive the node."""

    def __init__(
        self,
        child: subprocess.Popen[bytes],
        answers: asyncio.StreamReader,
        to: asyncio.StreamWriter,
    ) -> None:
        self.ended = False
        self._requests = to
        self._asked: dict[int, asyncio.Future[Answer]] = {}
        self._listening = asyncio.create_task(self._listen(child, answers))

    @classmethod
    async def start(cls) -> _Process:
        ours, theirs = socket.socketpair()
        with theirs:
            # Not the loop's own way, which forks the whole node.
            child = subprocess.Popen(
                _COMMAND,
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=without_ours(os.environ),
                start_new_session=True,
            )
        return cls(child, *await asyncio.open_connection(sock=ours))

    async def ask(self, number: int, request: dict[str, Any]) -> Answer:
        answer = self._asked[number] = asyncio.Future[Answer]()
        try:
            self._requests.write(json.dumps([number, request]).encode() + b"\n")
            return await answer
        finally:
            del self._asked[number]

    async def _listen(self, child: subprocess.Popen[bytes], answers: asyncio.StreamReader) -> None:
        try:
            with suppress(OSError):
                while line := await self._next_line(answers):
                    number, answer = json.loads(line)
                    if (asked := self._asked.get(number)) and not asked.done():
                        asked.set_result(answer)
        finally:
            self.ended = True
            self._requests.close()
            child.kill()
            for asked in self._asked.values():
                if not asked.done():
                    asked.set_exception(OSError("it has exited."))
        await asyncio.to_thread(child.wait)

    async def _next_line(self, answers: asyncio.StreamReader) -> bytes:
        """Empty once the process has gone, or has had nothing to do for a while."""
        while True:
            try:
                return await asyncio.wait_for(answers.readline(), IDLE)
            except TimeoutError:
                if not self._asked:
                    return b""
