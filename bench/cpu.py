"""The processor time that other processes have used, from Linux's /proc."""

import contextlib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path


def cpu_seconds(roles: Mapping[str, Sequence[int]]) -> dict[str, float]:
    """For each role, the total of its processes and their children. Empty without /proc."""
    role_of = {pid: role for role, pids in roles.items() for pid in pids}
    ticks: dict[str, int] = {}
    for path in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):  # It has just ended.
            fields = (path / "stat").read_text().rpartition(")")[2].split()
            if role := role_of.get(int(path.name)) or role_of.get(int(fields[1])):
                # User and system time: its own, and that of children which have ended.
                ticks[role] = ticks.get(role, 0) + sum(map(int, fields[11:15]))
    return {role: ticks[role] / os.sysconf("SC_CLK_TCK") for role in roles if role in ticks}
