"""Finding, running and signalling a server's program."""

import os
import pwd
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from . import reaper

START_TIMEOUT = 90.0
STOP_TIMEOUT = 30.0
MEMORY = "/dev/shm"


class MissingServer(Exception):
    """A server is not installed. A test that raises this is skipped."""


def find_program(name, *directories):
    """Look in `directories`, then on PATH, then in sbin, which an ordinary user's PATH lacks."""
    path = [*map(str, directories), *os.get_exec_path(), "/usr/sbin"]
    found = shutil.which(name, path=os.pathsep.join(path))
    return Path(found) if found else None


def scratch_directory(name, *, in_memory=False):
    """A private directory that is gone when this process is, at the latest.

    `in_memory` makes syncing free, where there is room. A container often has only 64 MB.
    """
    fits = in_memory and os.access(MEMORY, os.W_OK) and shutil.disk_usage(MEMORY).free > 2**30
    path = Path(tempfile.mkdtemp(prefix=f"tickwell-{name}-", dir=MEMORY if fits else None))
    reaper.watch_directory(path)
    return path


def run(command, **options):
    """Run a command to its end, showing its output only if it fails."""
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, **options
    )
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def unprivileged(command, directory):
    """For a server that refuses to run as root. Root hands its directory over."""
    if os.geteuid() != 0:
        return command
    user = pwd.getpwnam("nobody")
    for path in [directory, *directory.rglob("*")]:
        os.chown(path, user.pw_uid, user.pw_gid)
    # Popen's own `user=` would fork, which is not safe in a process that is using gRPC.
    ids = [f"--reuid={user.pw_uid}", f"--regid={user.pw_gid}", "--clear-groups"]
    return ["setpriv", *ids, *command]


class Process:
    """A child that writes to a log file and never outlives this process."""

    def __init__(self, command, log, *, kill_signal=signal.SIGKILL, **options):
        self.log = Path(log)
        self.log.touch()
        self._child = self._spawn(command, **options)
        self.pid = self._child.pid
        reaper.watch_process(self.pid, kill_signal)

    def _spawn(self, command, **options):
        with self.log.open("ab") as output:
            return subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                **options,
            )

    @property
    def running(self):
        if self._child.poll() is None:
            return True
        reaper.forget(self.pid)
        return False

    @property
    def returncode(self):
        return self._child.returncode

    def wait_until_ready(self, probe, errors):
        """Call `probe` until it raises none of `errors`."""
        deadline = time.monotonic() + START_TIMEOUT
        while True:
            try:
                return probe()
            except errors as error:
                if not self.running or time.monotonic() > deadline:
                    self.kill()
                    tail = self.log.read_text(errors="replace")[-4000:]
                    raise RuntimeError(f"{self._child.args[0]} did not start:\n{tail}") from error
            time.sleep(0.02)

    def stop(self, stop_signal=signal.SIGTERM):
        self._child.send_signal(stop_signal)
        self.thaw()
        try:
            self._child.wait(STOP_TIMEOUT)
        finally:
            self.kill()

    def kill(self):
        self._child.kill()
        self._child.wait()
        reaper.forget(self.pid)

    def freeze(self):
        self._child.send_signal(signal.SIGSTOP)

    def thaw(self):
        self._child.send_signal(signal.SIGCONT)
