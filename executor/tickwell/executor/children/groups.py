"""Finds and signals a child's process groups. Run as a script, this is the warden's process.

A child leads a session of its own. That may hold several groups, since `timeout` and shells with
job control make new ones. Only Linux can list them; elsewhere the child's own group has to do.

The warden must start fast and stay small, so this imports only the standard library.
"""

import os
import select
import shutil
import signal
import sys
from contextlib import suppress

WATCH, RELEASE, END_OF_ORDER = b"+", b"-", b"\0"

_PARENT_CHECK_SECONDS = 0.5


def live_groups(leader: int) -> set[int]:
    """The groups in the leader's session that have a process which has not ended."""
    groups = set()
    if sys.platform == "linux":
        for pid in (int(name) for name in os.listdir("/proc") if name.isdigit()):
            with suppress(OSError):  # It has just gone.
                if os.getsid(pid) == leader and _is_alive(pid, reap=pid != leader):
                    groups.add(os.getpgid(pid))
    else:
        with suppress(OSError):
            os.killpg(leader, 0)
            groups.add(leader)
    return groups


def signal_groups(leader: int, *numbers: int) -> None:
    for group in live_groups(leader) | {leader}:
        for number in numbers:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(group, number)


def _is_alive(pid: int, *, reap: bool) -> bool:
    """In a container, an orphan stays a zombie unless process 1 reaps it, and we may be that."""
    with open(f"/proc/{pid}/stat", "rb") as stat:
        if stat.read().rpartition(b") ")[2][:1] not in b"ZX":
            return True
    if reap:
        os.waitpid(pid, os.WNOHANG)  # An OSError if it is not ours.
    return False


def _keep_watch(executor: int) -> None:
    """Reads orders that name a child or a folder. When the executor has gone, so must they."""
    # A service manager may send these to every process at once, while the executor drains.
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    watched: set[bytes] = set()
    unread = b""
    while data := _read_while_alive(executor):
        *orders, unread = (unread + data).split(END_OF_ORDER)
        for order in orders:
            (watched.add if order.startswith(WATCH) else watched.discard)(order[1:])
    leaders = {each for each in watched if each.isdigit()}
    for leader in leaders:
        signal_groups(int(leader), signal.SIGKILL)
    for folder in watched - leaders:
        shutil.rmtree(folder, ignore_errors=True)


def _read_while_alive(executor: int) -> bytes:
    # The pipe alone would not tell: a process that the executor's host forked holds it open too.
    while not select.select([0], [], [], _PARENT_CHECK_SECONDS)[0]:
        if os.getppid() != executor:
            return b""
    return os.read(0, 65536)


if __name__ == "__main__":
    _keep_watch(int(sys.argv[1]))
