"""The processor time and the memory that processes use, from Linux's /proc."""

import contextlib
import os
import re
import resource
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from bench.figures import Figures

Roles = Mapping[str, Sequence[int]]  # The ids of the processes in each.


@contextlib.contextmanager
def metering(roles: Callable[[], Roles]) -> Iterator[Figures]:
    """Gives figures that are filled in when the block ends. The client is this process."""
    figures: Figures = {}
    before = cpu_seconds(roles()) | {"client": _own_seconds()}
    stolen = _stolen_seconds()
    yield figures
    client = _own_seconds()
    after = cpu_seconds(roles()) | {"client": client}
    used = {role: seconds - before.get(role, 0) for role, seconds in after.items()}
    figures |= {f"CPU of {role} (s)": seconds for role, seconds in used.items()}
    figures["CPU in all (s)"] = sum(used.values())
    figures["taken by the host (s)"] = _stolen_seconds() - stolen


def _stolen_seconds() -> float:
    """How long a virtual machine's cores have had work and been kept waiting."""
    with contextlib.suppress(FileNotFoundError):
        return int(Path("/proc/stat").read_text().split()[8]) / os.sysconf("SC_CLK_TCK")
    return 0


def _own_seconds() -> float:
    """With those of the commands that it has run to their end."""
    commands = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + commands.ru_utime + commands.ru_stime


def megabytes(pid: int, *, peak: bool = False) -> float:
    """Resident memory. Only the peak counts mapped files, such as the one for stamps."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(rf"{'VmHWM' if peak else 'RssAnon'}:\s*(\d+)", status)[0]) * 1024 / 1e6


def cpu_seconds(roles: Roles) -> dict[str, float]:
    """For each role, the total of its processes and their children. Empty without /proc."""
    role_of = {pid: role for role, pids in roles.items() for pid in pids}
    seconds: dict[str, float] = {}
    for path in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):  # It has just ended.
            pid, fields = int(path.name), (path / "stat").read_text().rpartition(")")[2].split()
            if role := role_of.get(pid) or role_of.get(int(fields[1])):
                of_ended_children = sum(map(int, fields[13:15])) / os.sysconf("SC_CLK_TCK")
                own = time.clock_gettime(_cpu_clock(pid))
                seconds[role] = seconds.get(role, 0) + own + of_ended_children
    return {role: seconds[role] for role in roles if role in seconds}


def _cpu_clock(pid: int) -> int:
    """What C's `clock_getcpuclockid` gives. It counts nanoseconds, and /proc only hundredths."""
    return ~pid << 3 | 2
