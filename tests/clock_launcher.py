"""Runs `tickwell` with a wall clock that a test can step.

    python -m tests.clock_launcher OFFSET_FILE server --db ...

The file holds the seconds to add to the true time, as text. It is read every 10 ms.
"""

import contextlib
import sys
import threading
import time
from pathlib import Path

from tickwell_admin.cli import main

INTERVAL = 0.01


def follow_offset(path):
    """From now on, `time.time_ns` is ahead of the true time by what the file says."""
    true_time_ns, offset_ns = time.time_ns, 0

    def read():
        nonlocal offset_ns
        with contextlib.suppress(OSError, ValueError):  # It is missing, or half written.
            offset_ns = round(float(Path(path).read_text()) * 1e9)

    def keep_reading():
        while True:
            time.sleep(INTERVAL)
            read()

    read()
    time.time_ns = lambda: true_time_ns() + offset_ns
    threading.Thread(target=keep_reading, name="clock", daemon=True).start()


if __name__ == "__main__":
    follow_offset(sys.argv[1])
    main(sys.argv[2:])
