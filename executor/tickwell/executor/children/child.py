"""A child process, together with every process that it starts."""

import asyncio
import codecs
import os
import signal
import subprocess
from collections.abc import Callable, Mapping, Sequence
from time import monotonic

from tickwell.errors import InvalidInput
from tickwell.executor.children.groups import live_groups, signal_groups
from tickwell.executor.children.warden import Warden, exit_of
from tickwell.executor.events import first
from tickwell.values.limits import MIB

# From TERM to KILL. At shutdown it is shorter, since the whole executor has little time left.
KILL_AFTER_SECONDS = 3.0
HURRIED_KILL_AFTER_SECONDS = 0.7
# How long processes get to end by themselves, such as a `tee` that has yet to write its last line.
LINGER_SECONDS = 1.0

_FIRST_POLL_SECONDS = 0.002
_LONGEST_POLL_SECONDS = 0.05
_LAST_WORDS_LENGTH = 300


class Children:
    """What the children of one executor have in common."""

    def __init__(self) -> None:
        self.warden = Warden()
        self.kill_after_seconds = KILL_AFTER_SECONDS

    def hurry(self) -> None:
        self.kill_after_seconds = min(self.kill_after_seconds, HURRIED_KILL_AFTER_SECONDS)


class Child:
    """Whoever makes one must `end` it. It should do no work until it is told to, after this has
    returned: only then does the warden know of it.

    Attributes:
        exited: Set when the child itself has ended. What it started may be running still.
        on_output: Is given what any of them writes to standard output or error.
    """

    def __init__(
        self,
        children: Children,
        command: Sequence[str],
        *,
        stdin: int = subprocess.DEVNULL,
        env: Mapping[str, str] | None = None,
        pass_fds: Sequence[int] = (),
    ) -> None:
        self.on_output: Callable[[str], None] | None = None
        self._children = children
        self._loop = asyncio.get_running_loop()
        self._decode = codecs.getincrementaldecoder("utf-8")("backslashreplace").decode
        self._tail = ""
        self._output, childs_end = os.pipe()
        try:
            self._process = subprocess.Popen(
                command,
                stdin=stdin,
                stdout=childs_end,
                stderr=childs_end,
                env=env,
                pass_fds=pass_fds,
                start_new_session=True,
            )
        except BaseException:
            os.close(self._output)
            raise
        finally:
            os.close(childs_end)
        try:
            self.exited = exit_of(self._process)
            children.warden.watch(self._process.pid)
        except BaseException:  # Most likely no more threads or processes can be started.
            signal_groups(self._process.pid, signal.SIGKILL)
            self._process.wait()
            children.warden.release(self._process.pid)
            os.close(self._output)
            raise
        os.set_blocking(self._output, False)
        self._loop.add_reader(self._output, self.read_output)

    @property
    def succeeded(self) -> bool:
        return self._process.returncode == 0

    @property
    def fate(self) -> str:
        """How it ended, as the rest of a sentence that starts with its name."""
        status = self._process.returncode
        if status >= 0:
            return f"exited with status {status}"
        names = {each.value: each.name for each in signal.Signals}
        cause = ", which may mean that memory ran out" if -status == signal.SIGKILL else ""
        return f"was ended by {names.get(-status, f'signal {-status}')}{cause}"

    @property
    def last_words(self) -> str:
        """A sentence with a leading space, or nothing if it wrote nothing."""
        line = self._tail.strip().rpartition("\n")[2].strip()
        return line and f" Its last line: {line}"

    def read_output(self) -> None:
        """Passes on all that has been written so far: one read empties a pipe."""
        try:
            data = os.read(self._output, MIB)
        except BlockingIOError:
            return
        if not data:
            self._loop.remove_reader(self._output)
        self._pass_on(self._decode(data))

    async def end(self, *, linger_unless: asyncio.Event | None = None) -> None:
        """Sends TERM and then KILL, and returns when every process has gone.

        With `linger_unless`, they first get a moment to go by themselves, until that is set.
        """
        leader = self._process.pid
        try:
            if linger_unless:
                await self._outwait(lambda: 0 if linger_unless.is_set() else LINGER_SECONDS)
            if self._any_is_alive():
                signal_groups(leader, signal.SIGTERM, signal.SIGCONT)
                await self._outwait(lambda: self._children.kill_after_seconds)
            while self._any_is_alive():
                signal_groups(leader, signal.SIGKILL)
                await self._outwait(lambda: _LONGEST_POLL_SECONDS)
            self._children.warden.release(leader)
        finally:
            self.read_output()
            self._pass_on(self._decode(b"", True))
            self._loop.remove_reader(self._output)
            os.close(self._output)

    def _any_is_alive(self) -> bool:
        return not self.exited.is_set() or bool(live_groups(self._process.pid))

    async def _outwait(self, patience: Callable[[], float]) -> None:
        """Nothing announces the end of a grandchild, so this looks, less and less often."""
        began, pause = monotonic(), _FIRST_POLL_SECONDS
        while self._any_is_alive() and monotonic() - began < patience():
            await (
                asyncio.sleep(pause) if self.exited.is_set() else first(self.exited, timeout=pause)
            )
            pause = min(pause * 2, _LONGEST_POLL_SECONDS)

    def _pass_on(self, text: str) -> None:
        if text:
            self._tail = (self._tail + text[-_LAST_WORDS_LENGTH:])[-_LAST_WORDS_LENGTH:]
            if self.on_output:
                self.on_output(text)


def require_posix(field: str) -> None:
    if os.name != "posix":
        raise InvalidInput(
            f"{field} needs process groups, which this system lacks. Use Linux or macOS.",
            field=field,
        )
