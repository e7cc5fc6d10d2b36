"""As root on Debian, install the servers that are missing. Elsewhere, name them."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from . import Etcd, MariaDB, Postgres
from .chromium import Chromium
from .pgbouncer import PgBouncer
from .process import find_program
from .rabbitmq import RabbitMQ

# MariaDB's core packages hold the programs without the system service.
PACKAGES = {
    Postgres: ["postgresql"],
    MariaDB: ["mariadb-server-core", "mariadb-client-core"],
    Etcd: ["etcd-server"],
    RabbitMQ: ["rabbitmq-server"],
    Chromium: ["chromium-headless-shell"],
    PgBouncer: ["pgbouncer"],
}
# By the program that each brings. With --slow, for the tests that are marked so.
SLOW_PACKAGES = {"nginx": "nginx", "promtool": "prometheus", "systemd-analyze": "systemd"}
SERVICES = {
    **{name: [name] for name in ("nginx", "pgbouncer", "prometheus", "redis-server")},
    "postgresql": ["postgresql"],
    "etcd-server": ["etcd"],
    "rabbitmq-server": ["rabbitmq-server", "epmd.socket", "epmd.service"],
}
SERVICE_POLICY = Path("/usr/sbin/policy-rc.d")


def main() -> None:
    missing = [name for server, names in PACKAGES.items() if not server.find() for name in names]
    if "--slow" in sys.argv:
        missing += [name for program, name in SLOW_PACKAGES.items() if not find_program(program)]
    if "--bench" in sys.argv and not find_program("redis-server"):
        missing.append("redis-server")  # For Celery.
    if not missing:
        return
    if os.geteuid() == 0 and shutil.which("apt-get"):
        print("Installing", *missing, flush=True)
        install(missing)
    else:
        print("Some tests will be skipped. To run them, install:", *missing)


def install(packages: list[str]) -> None:
    """Install without starting the packages' services, now or at the next boot."""
    environment = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
    subprocess.run(["apt-get", "update", "-qq"], check=True)
    has_own_policy = SERVICE_POLICY.exists()
    if not has_own_policy:
        SERVICE_POLICY.write_text("#!/bin/sh\nexit 101\n")
        SERVICE_POLICY.chmod(0o755)
    try:
        command = ["apt-get", "install", "-qq", "--no-install-recommends", "--no-remove"]
        subprocess.run([*command, *packages], check=True, env=environment)
    finally:
        if not has_own_policy:
            SERVICE_POLICY.unlink()
    if shutil.which("systemctl"):
        for package in SERVICES.keys() & packages:
            subprocess.run(["systemctl", "disable", "--quiet", *SERVICES[package]])


if __name__ == "__main__":
    main()
