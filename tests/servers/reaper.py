"""Ends the servers and removes the directories of a process that died without cleaning up.

This file runs as a helper process, which sees its input close however its parent ends. Linux's
parent-death signal would not do: it follows the starting thread, and leaves the files behind.
"""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time

_guard = threading.Lock()
_helper = None


def watch_process(pid, stop_signal):
    _tell(pid, int(stop_signal))


def watch_directory(path):
    _tell(str(path), True)


def forget(pid):
    _tell(pid, None)


def _tell(subject, value):
    global _helper
    with _guard:
        _helper = _helper or subprocess.Popen(
            [sys.executable, "-I", "-S", __file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,  # so that Ctrl-C does not reach it
        )
        _helper.stdin.write(json.dumps([subject, value]).encode() + b"\n")


def _reap():
    watched = dict(map(json.loads, sys.stdin))
    groups = {pid: how for pid, how in watched.items() if isinstance(pid, int) and how}
    for group, stop_signal in groups.items():
        with contextlib.suppress(OSError):
            os.killpg(group, stop_signal)
            os.killpg(group, signal.SIGCONT)
    if groups:
        time.sleep(0.5)  # they are not our children, so we cannot wait for their last writes
    for path in watched:
        if isinstance(path, str):
            shutil.rmtree(path, ignore_errors=True)


if __name__ == "__main__":
    _reap()
