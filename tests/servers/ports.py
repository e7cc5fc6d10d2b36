"""Loopback ports that stay free, even while the server that uses one is down.

Binding port 0 is not enough: that port is in the range the kernel gives to outgoing connections,
and another test process may be handed it too. So ports come from outside that range, and each is
reserved for the life of this process by a lock on one byte of a shared file.
"""

import contextlib
import fcntl
import functools
import os
import random
import socket
import threading
from pathlib import Path

LOCK_FILE = "/tmp/tickwell-test-ports.lock"  # not TMPDIR, which processes may disagree about
LOWEST_PORT = 10_000

_guard = threading.Lock()


def free_port() -> int:
    with _guard:
        for port in _untried_ports():
            try:
                fcntl.lockf(_lock_file(), fcntl.LOCK_EX | fcntl.LOCK_NB, 1, port)
                with socket.socket() as probe:
                    probe.bind(("127.0.0.1", port))
            except OSError:
                continue
            return port
    raise RuntimeError("No free port is left outside the kernel's ephemeral range")


def knock(port: int) -> None:
    """Raises `OSError` unless something listens there."""
    socket.create_connection(("127.0.0.1", port)).close()


@functools.cache
def _untried_ports():
    try:
        low, high = map(int, Path("/proc/sys/net/ipv4/ip_local_port_range").read_text().split())
    except OSError:
        low, high = 32_768, 65_535
    ports = [port for port in range(LOWEST_PORT, 65_536) if not low <= port <= high]
    ports = ports or list(range(LOWEST_PORT, 65_536))
    random.Random().shuffle(ports)  # leaves a test's seeded generator alone
    return iter(ports)


@functools.cache
def _lock_file():
    with contextlib.suppress(FileExistsError):
        created = os.open(LOCK_FILE, os.O_RDWR | os.O_CREAT | os.O_EXCL)
        os.fchmod(created, 0o666)  # every user of the machine shares its ports
        return created
    return os.open(LOCK_FILE, os.O_RDWR)
