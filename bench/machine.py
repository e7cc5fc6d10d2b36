"""The hardware and the versions that figures were measured with."""

import os
import platform
import re
import sqlite3
import subprocess
from collections.abc import Iterable
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from bench.databases import SERVERS, TITLES
from bench.systems.system import System
from tests.servers import Etcd

LIBRARIES = ("grpcio", "uvloop", "asyncpg", "sqlalchemy")


def describe_machine(systems: Iterable[type[System]]) -> dict[str, str]:
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    packages = [f"{name} {version(name)}" for name in LIBRARIES]
    measured = dict.fromkeys(f"{system.distribution} {system.version()}" for system in systems)
    programs = {TITLES[kind]: server.find() for kind, server in SERVERS.items()}
    programs["etcd"] = Etcd.find()
    servers = [f"{name} {_version_of(path)}" for name, path in programs.items() if path]
    return {
        "Date": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        "Hardware": f"{_cores()} cores of {_processor()}, {memory:.0f} GiB, shared by everything",
        "System": f"{platform.system()} {platform.release()}, load {os.getloadavg()[0]:.2f}",
        "Measured": ", ".join(measured),
        "Python": ", ".join([platform.python_version(), *packages]),
        "Servers": ", ".join([*servers, f"SQLite {sqlite3.sqlite_version}"]),
    }


def _cores() -> int | None:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()


def _processor() -> str:
    details = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", details.read_text()) if details.exists() else None
    return model[1] if model else platform.machine()


def _version_of(program: Path) -> str:
    output = subprocess.run([program, "--version"], capture_output=True, text=True).stdout
    number = re.search(r" (\d+(\.\d+)+)", output)
    return number[1] if number else "of unknown version"
